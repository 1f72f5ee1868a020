"""Sends a record that nobody answers, and says whether Kafka took it."""

from splitroute_api.refusal import Refusal
from splitroute_common.host import Host
from splitroute_common.kafka.admin import TopicWatch
from splitroute_common.kafka.producer import NotStored, Outgoing, Producer
from splitroute_common.settings import KafkaSettings


class Outbox:
    def __init__(self, host: Host, settings: KafkaSettings, watch: TopicWatch) -> None:
        self._producer = Producer(host, settings, timeout_s=3)
        self._watch = watch

    async def send(self, record: Outgoing) -> None:
        if not self._watch.checked:  # with a wrong partition count, it would go to the wrong engine
            raise Refusal(503, "NOT_READY", "Kafka is not answering. Nothing was sent: repeat the request")
        self._producer.send(record)
        try:
            await self._producer.acknowledged()
        except NotStored:
            raise Refusal(503, "NO_ANSWER", "Kafka did not confirm it in time. It is safe to repeat") from None
