"""The thread on which Faust runs aiokafka. Each private name used here has a test."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError
from faust.transport.drivers import aiokafka as driver
from faust.types import TP
from mode import Service
from mode.utils.futures import maybe_async

from splitroute_common.durable.fetched import Fetched, fetch_bare_records
from splitroute_common.kafka.pacer import Pacer
from splitroute_common.logs import log

_COMMIT_TIMEOUT_S = 5
# For all partitions together.
CATCH_UP_FETCH_BYTES_MAX = 2 << 20
# A batch of input holds up timers and probes while it is applied, and all its outputs are in memory at once.
_BATCH_RECORDS_MAX = 500
_CATCH_UP_RECORDS_MAX = 5000
# aiokafka's fetcher is woken by everything that concerns it, and would still look five times a second.
_FETCHER_LOOKS_EVERY_S = 5
# While a backlog's fetch is being applied, aiokafka would soon fetch as much again for each other partition.
# At other times the wait stays short, since an answer for a partition that was just paused holds up the rest.
_FETCH_AHEAD_AFTER_S, _FETCH_AHEAD_IN_BACKLOG_AFTER_S = 0.1, 2


class ConsumerThread(driver.AIOKafkaConsumerThread):
    pacer: Pacer
    fetch_bytes_max: int

    def __post_init__(self) -> None:
        super().__post_init__()
        # Kept on this thread, where seeks and fetches really happen, so that it is never a step behind either.
        self.next_offsets: dict[TP, int] = {}
        self._wanted: set[TP] = set()
        self._changelogs_behind: dict[TP, None] = {}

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
        self._wanted = wanted
        # Changelogs that are behind take turns, since catching up holds many states in memory. Those at their ends
        # wait too, or a long poll for them would hold up the one whose turn it is.
        turn = next((tp for tp in self._changelogs_behind if tp in wanted), None)
        if turn:
            wanted = {tp for tp in wanted if tp == turn or tp.topic != turn.topic}
        self.client._fetcher._fetch_max_bytes = CATCH_UP_FETCH_BYTES_MAX if turn else self.fetch_bytes_max
        for tp in self.client.assignment():
            (self.client.resume if tp in wanted else self.client.pause)(tp)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self.next_offsets.clear()
        self._changelogs_behind.clear()
        self.client._fetcher._prefetch_backoff = _FETCH_AHEAD_AFTER_S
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
        fetch_bare_records()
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

    async def _fetch_records(self, consumer: Any, active_partitions: set[TP], *arguments: Any, **options: Any) -> Any:
        changelogs = self.app.tables.changelog_topics
        active = tuple(active_partitions or ())  # Faust's own set, which the main thread may change meanwhile
        recovering = active and all(tp.topic in changelogs for tp in active)
        options["max_records"] = _CATCH_UP_RECORDS_MAX if recovering else _BATCH_RECORDS_MAX
        fetched = await super()._fetch_records(consumer, active_partitions, *arguments, **options)
        batches, was_behind = {}, list(self._changelogs_behind)
        for tp, records in fetched.items():
            unread = (self.client.highwater(tp) or 0) - records[-1].offset - 1
            # A turn makes aiokafka throw away what the others have fetched, so a changelog near its end takes none.
            at_end = unread <= (0 if tp in self._changelogs_behind else _CATCH_UP_RECORDS_MAX)
            batches[tp] = Fetched(records, self.next_offsets.get(tp), at_end)
            if tp.topic not in changelogs:
                self.pacer.passed(len(records), behind=unread > 0)
                self.client._fetcher._prefetch_backoff = (
                    _FETCH_AHEAD_IN_BACKLOG_AFTER_S if unread > 0 else _FETCH_AHEAD_AFTER_S
                )
            elif at_end:
                self._changelogs_behind.pop(tp, None)
            else:
                self._changelogs_behind[tp] = None
        if was_behind != list(self._changelogs_behind):
            self.fetch_only(self._wanted)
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
