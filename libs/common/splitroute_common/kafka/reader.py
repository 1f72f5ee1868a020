"""Reads topics in batches from a thread, for services that are not Faust agents."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, Message

from splitroute_common.kafka.config import client_config
from splitroute_common.settings import KafkaSettings

T = TypeVar("T")

BATCH_RECORDS_MAX = 5000
# For a reader that joins its group, and must never skip a record in silence.
GROUP_MEMBER = {
    "auto.offset.reset": "error",
    # An eager strategy: every rebalance takes all partitions away, and then hands out a whole new share.
    "partition.assignment.strategy": "roundrobin",
    "session.timeout.ms": 6000,
    "heartbeat.interval.ms": 1000,
}
POSITION_GONE = (KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION)
# librdkafka passes over a batch that it cannot unpack.
PASSED_OVER = (KafkaError._BAD_MSG, KafkaError._BAD_COMPRESSION, KafkaError._NOT_IMPLEMENTED)


class Reader:
    """Every use of `consumer` belongs in `call`, which keeps them on one thread and off the event loop."""

    def __init__(self, consumer: Consumer, thread: ThreadPoolExecutor) -> None:
        self.consumer = consumer
        self._thread = thread

    async def call(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def batch(self, records_max: int = BATCH_RECORDS_MAX) -> list[Message]:
        """Whatever has arrived, after waiting up to half a second for the first. Check each message's `error()`."""
        return await self.call(lambda: self._consume(records_max))

    def _consume(self, records_max: int) -> list[Message]:
        first = self.consumer.consume(1, 0.5)
        return first + self.consumer.consume(records_max - 1, 0) if first else first


@asynccontextmanager
async def open_reader(settings: KafkaSettings, name: str, config: dict[str, Any]) -> AsyncIterator[Reader]:
    """Commits nothing by itself, and joins the group `name` only if the caller subscribes."""
    consumer = Consumer(
        client_config(settings)
        | {
            "group.id": f"{settings.topic_prefix}.{name}",
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
            "queued.max.messages.kbytes": 4096,
            "fetch.queue.backoff.ms": 20,
            "fetch.wait.max.ms": 1000,
        }
        | config
    )
    with ThreadPoolExecutor(1, name) as thread:
        reader = Reader(consumer, thread)
        try:
            yield reader
        finally:
            await reader.call(consumer.close)
