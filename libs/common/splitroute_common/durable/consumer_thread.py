"""The thread on which Faust runs aiokafka. Each private name used here has a test."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError
from faust.transport.drivers import aiokafka as driver
from faust.types import TP
from mode import Service
from mode.utils.futures import maybe_async

from splitroute_common.kafka.pacer import Pacer
from splitroute_common.logs import log

_COMMIT_TIMEOUT_S = 5
# aiokafka's fetcher is woken by everything that concerns it, and would still look five times a second.
_FETCHER_LOOKS_EVERY_S = 5


class Fetched(NamedTuple):
    """`asked_from` is the offset that the fetch continued from, or None if no seek has set one since the rebalance."""

    records: list[ConsumerRecord]
    asked_from: int | None


class ConsumerThread(driver.AIOKafkaConsumerThread):
    pacer: Pacer

    def __post_init__(self) -> None:
        super().__post_init__()
        # Kept on this thread, where seeks and fetches really happen, so that it is never a step behind either.
        self.next_offsets: dict[TP, int] = {}

    async def call_thread(self, fun: Callable[..., Awaitable[Any]], *args: Any, **kwargs: Any) -> Any:
        """mode's queue makes several tasks for each call, and runs only one call beside the waiting fetch."""

        async def call() -> Any:
            return await maybe_async(fun(*args, **kwargs))

        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call(), self.thread_loop))

    async def _keepalive2(self) -> None:
        """This and the next wake the thread each second for that queue's sake."""

    @Service.task
    async def _thread_keepalive(self) -> None:
        pass

    def fetch_only(self, wanted: set[TP]) -> None:
        """aiokafka goes on asking for what Faust has paused, and other requests then wait behind that long poll."""
        for tp in self.client.assignment():
            (self.client.resume if tp in wanted else self.client.pause)(tp)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self.next_offsets.clear()
        self.fetch_only(set())
        await super().on_partitions_assigned(assigned, generation_id)

    async def _seek_wait(self, consumer: Any, partitions: Mapping[TP, int]) -> None:
        for tp, offset in partitions.items():
            consumer.seek(tp, offset)  # raises for a partition that is no longer ours
            self.next_offsets[tp] = offset
        await super()._seek_wait(consumer, partitions)

    def _create_consumer(self, loop: asyncio.AbstractEventLoop) -> Any:
        self.client = super()._create_consumer(loop)
        return self.client

    async def on_start(self) -> None:
        await super().on_start()
        fetcher = self.client._fetcher
        fetch = fetcher._proc_fetch_request

        # Waiting before the request, not after it, lets the batch gather at the broker and adds no second wait.
        async def gather_then_fetch(*arguments: Any) -> Any:
            try:
                if wait_s := self.pacer.wait_s():
                    await asyncio.sleep(wait_s)
            except asyncio.CancelledError:  # as the fetch itself does: aiokafka awaits it after canceling it
                return False
            return await fetch(*arguments)

        fetcher._proc_fetch_request = gather_then_fetch
        fetcher._fetcher_timeout = _FETCHER_LOOKS_EVERY_S

    async def _fetch_records(self, *arguments: Any, **options: Any) -> Any:
        fetched = await super()._fetch_records(*arguments, **options)
        if fetched:
            self.pacer.passed(sum(map(len, fetched.values())))
        batches = {tp: Fetched(records, self.next_offsets.get(tp)) for tp, records in fetched.items()}
        self.next_offsets.update({tp: fetched[tp][-1].offset + 1 for tp in fetched if tp in self.next_offsets})
        return batches

    async def commit_as(self, generation: int, positions: Mapping[TP, int]) -> bool:
        if self.client._coordinator.generation != generation:
            return False
        try:
            async with asyncio.timeout(_COMMIT_TIMEOUT_S):
                await self.client.commit({TopicPartition(*tp): position for tp, position in positions.items()})
        except (KafkaError, TimeoutError) as error:
            log.warning("position_not_committed", error=type(error).__name__)
            return False
        return bool(self.client._coordinator.generation == generation)
