"""Commands over Kafka, from the first that is written to the last result that is read."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import closing

from confluent_kafka import Consumer, Producer, TopicPartition
from dev_stack import require

from integration.client import order_body
from interface_timings.desk import Desk, Timing
from splitroute_common.settings import KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.events import CommandResult, PlatformCommand

_PATIENCE_S = 120


async def kafka_commands(desk: Desk, many: int) -> AsyncIterator[Timing]:
    env = desk.dev.env
    servers, partitions = env["SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS"], int(env["SPLITROUTE_PARTITIONS"])
    settings = KafkaSettings(kafka_bootstrap_servers=servers, topic_prefix=env["SPLITROUTE_TOPIC_PREFIX"])
    config = {"bootstrap.servers": servers, "log_level": 0}
    producer, results = Producer(config | {"partitioner": "murmur2_random", "linger.ms": 1}), Decoder(CommandResult)

    def place(batch: str, count: int) -> float:
        waiting, body = {f"kafka-{batch}-{number}" for number in range(count)}, json.dumps(order_body())
        records = {key: encode(PlatformCommand(id="1", order_id=key, action="place", body=body)) for key in waiting}
        began = time.perf_counter()
        for key, record in records.items():
            producer.produce(settings.name_of(topics.PLATFORM_COMMANDS), record, key.encode())
        while waiting:
            require(time.perf_counter() - began < _PATIENCE_S, f"{len(waiting)} commands over Kafka got no result")
            if message := consumer.poll(1):
                result = results.decode(message.value())
                require(result.outcome == "applied", f"A command over Kafka was not applied: {result}")
                waiting.discard(result.order_id)
        return time.perf_counter() - began

    with closing(Consumer(config | {"group.id": "bench", "enable.auto.commit": False})) as consumer:
        consumer.assign([TopicPartition(settings.name_of(topics.COMMAND_RESULTS), p, 0) for p in range(partitions)])
        await asyncio.to_thread(place, "to-connect", 10)
        yield Timing("Kafka: place, to the last result", "1", await asyncio.to_thread(place, "one", 1))
        yield Timing("Kafka: place, to the last result", f"{many:,}", await asyncio.to_thread(place, "many", many))
    await desk.platform.get(f"orders/kafka-many-{many - 1}", lambda order: order["timeline"])
