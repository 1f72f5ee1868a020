"""Tells the engine to apply a key's parked inputs."""

from splitroute_common.host import Host
from splitroute_common.kafka.producer import NotStored, Outgoing, Producer
from splitroute_common.settings import CannotStart, KafkaSettings, load
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.news import Resume


async def send_resume(key: str, drop_offset: int | None) -> None:
    producer = Producer(Host(), load(KafkaSettings), timeout_s=10)
    producer.send(Outgoing(topics.INBOX, key.strip().encode(), encode(Resume(drop_offset=drop_offset))))
    try:
        await producer.acknowledged()
    except NotStored as error:
        raise CannotStart(f"Kafka did not take the request: {error}") from error
