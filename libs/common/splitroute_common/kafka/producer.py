"""Writes records in batches, one batch at a time, and says when Kafka has them."""

import asyncio
from collections.abc import Callable
from typing import Any

import confluent_kafka
from msgspec import Struct
from msgspec.structs import replace

from splitroute_common import tracing
from splitroute_common.host import Host
from splitroute_common.kafka import paces
from splitroute_common.kafka.config import client_config
from splitroute_common.kafka.pacer import Pacer
from splitroute_common.settings import KafkaSettings
from splitroute_common.waiting import wait_for
from splitroute_schemas import topics
from splitroute_schemas.codec import in_confluent_framing
from splitroute_schemas.topics import Topic

ANY_PARTITION = -1
RECORD_BYTES_MAX = 1_000_000

# A parked input is saved whole, inside a record of the durable agent's own.
_WRAPPING_BYTES = 10_000
_IDLE_POLL_S = 1.0
_REPORT_POLL_S_MAX = 0.05


class NotStored(Exception):
    """Kafka did not confirm the records in time. Some of them may still have been stored."""


class Outgoing(Struct, gc=False):
    topic: Topic
    key: bytes
    value: bytes | None
    partition: int = ANY_PARTITION
    headers: dict[str, Any] | None = None
    on_offset: Callable[[int], None] | None = None


class _Batch:
    def __init__(self) -> None:
        self.records: list[Outgoing] = []
        self.waiters: list[asyncio.Future[None]] = []
        self.unreported = 0
        self.error: object = None

    def report(self, error: object, _: object = None) -> None:
        self.unreported -= 1
        self.error = self.error or error

    def reporter(self, on_offset: Callable[[int], None]) -> Callable[[object, Any], None]:
        def report(error: object, message: Any) -> None:
            if not error:
                on_offset(message.offset())
            self.report(error)

        return report


class Producer:
    """With `timeout_s`, records that Kafka does not take in that time fail, and so does `acknowledged`.

    Without it they are retried for as long as it takes, in order, and any failure stops the process.
    """

    def __init__(
        self, host: Host, settings: KafkaSettings, *, pace: paces.Pace = paces.NEWS, timeout_s: float | None = None
    ) -> None:
        self._client = confluent_kafka.Producer(
            client_config(settings)
            | ({"enable.gapless.guarantee": True} if timeout_s is None else {})
            | {
                "enable.idempotence": True,
                "acks": "all",
                "partitioner": "murmur2_random",  # Java's, so that other clients agree on a key's partition
                "linger.ms": 1,
                "message.timeout.ms": round((timeout_s or 0) * 1000),
                "message.max.bytes": RECORD_BYTES_MAX + (_WRAPPING_BYTES if timeout_s is None else 0),
                "queue.buffering.max.messages": 0,
            }
        )
        self._names = {topic: settings.name_of(topic) for topic in topics.ALL}
        self._timeout_s = timeout_s
        self._uses_registry = settings.schema_registry_url is not None
        self._pacer = Pacer(pace)
        self._full_records = pace.full_records
        self._gathering = _Batch()
        self._sending: _Batch | None = None
        self._has_records = asyncio.Event()
        self._is_full = asyncio.Event()
        self._pump = host.spawn(self._send_batches())
        self._pump.add_done_callback(self._fail_waiters)

    @property
    def backlog(self) -> int:
        return len(self._gathering.records)

    def send(self, record: Outgoing) -> None:
        if self._uses_registry and record.topic.public and record.value:
            record = replace(record, value=in_confluent_framing(record.value))
        if tracing.on:
            record = _traced(record)
        self._gathering.records.append(record)
        self._has_records.set()
        if len(self._gathering.records) >= self._full_records:
            self._is_full.set()

    async def acknowledged(self) -> None:
        """Returns once Kafka has everything sent so far. With a timeout, call it before yielding to the loop."""
        if self._pump.done():
            raise NotStored("the producer has stopped")
        batch = self._gathering if self._gathering.records else self._sending
        if batch is not None:
            batch.waiters.append(waiter := asyncio.get_running_loop().create_future())
            await waiter

    async def _send_batches(self) -> None:
        while True:
            while not await wait_for(self._has_records, _IDLE_POLL_S):
                self._client.poll(0)  # serves the client's log lines
            if wait_s := self._pacer.wait_s():
                await wait_for(self._is_full, wait_s)
            self._has_records.clear()
            self._is_full.clear()
            batch, self._sending, self._gathering = self._gathering, self._gathering, _Batch()
            self._pacer.passed(len(batch.records))
            await self._deliver(batch)
            self._sending = None
            for waiter in batch.waiters:
                if waiter.done():
                    continue
                if batch.error:
                    waiter.set_exception(NotStored(str(batch.error)))
                else:
                    waiter.set_result(None)
            if batch.error and (self._timeout_s is None or _is_fatal(batch.error)):
                raise NotStored(f"Kafka refused a record: {batch.error}")

    def _fail_waiters(self, _: object) -> None:
        for waiter in (*self._gathering.waiters, *(self._sending.waiters if self._sending else ())):
            if not waiter.done():
                waiter.set_exception(NotStored("the producer has stopped"))

    async def _deliver(self, batch: _Batch) -> None:
        batch.unreported = len(batch.records)
        produce, report, names = self._client.produce, batch.report, self._names
        for record in batch.records:
            reporter = batch.reporter(record.on_offset) if record.on_offset else report
            try:
                produce(
                    names[record.topic], record.value, record.key, record.partition, reporter, headers=record.headers
                )
            except (confluent_kafka.KafkaException, BufferError) as error:
                batch.error = error.args[0]
                return  # nothing may follow a record that is missing
        # Reports are polled here, not from a thread: each would have to win the GIL from the busy loop.
        wait_s = 0.002
        while batch.unreported:
            await asyncio.sleep(wait_s)
            self._client.poll(0)
            wait_s = min(wait_s * 1.25, _REPORT_POLL_S_MAX)


def _traced(record: Outgoing) -> Outgoing:
    # A record of activity holds many orders' entries, and so belongs to no one trace.
    if record.topic is topics.ACTIVITY or not (parent := tracing.current()):
        return record
    if record.topic is topics.INBOX:  # a request's order is known only once its body has been read
        tracing.concerns(record.key.decode(errors="replace"))
    return replace(record, headers={**(record.headers or {}), tracing.HEADER: parent})


def _is_fatal(error: object) -> bool:
    return isinstance(error, confluent_kafka.KafkaError) and (error.fatal() or error.code() == error._FATAL)
