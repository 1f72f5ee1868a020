"""Faust's consumer, made to leave positions and writes to its guard. Each private name used here has a test.

Left alone, Faust acknowledges an input whose handler raised, drops queued records in a rebalance, and commits
offsets apart from its tables.
"""

import contextlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import uvloop
from aiokafka import ConsumerRecord
from aiokafka.errors import KafkaError
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from splitroute_common.durable.consumer_thread import ConsumerThread
from splitroute_common.durable.fetched import Record
from splitroute_common.logs import log

if TYPE_CHECKING:
    from splitroute_common.durable.faust_app import App


class Guard(Protocol):
    """What Faust's parts report to."""

    async def wait_for_room(self) -> None: ...
    def polled(self, partitions: Collection[int]) -> None: ...
    def fetched(self, partition: int, next_offset: int) -> None: ...
    def receive(self, partition: int, records: Sequence[Record]) -> None: ...
    def recovered_to(self, partition: int) -> int: ...
    def recover(self, partition: int, records: Sequence[Record], *, at_end: bool) -> None: ...
    async def open_shards(self) -> None: ...
    async def hand_over(self) -> None: ...


class Consumer(driver.Consumer):
    """Hands on each fetch as one message, so that Faust's cost is paid for each batch and not for each record."""

    app: "App"
    _thread: ConsumerThread

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._generation: int | None = None
        self._revocations = 0
        self._changelog_ends: dict[int, int] = {}

    def active_partitions(self) -> set[int]:
        return {tp.partition for tp in self.app.assignor.assigned_actives() if not self._is_changelog_tp(tp)}

    def recovered_partitions(self) -> set[int] | None:
        """The input partitions that are ours, once every one's changelog has been read to its end; until then None."""
        if self._generation is None:
            return None
        ours = self.active_partitions()
        ends, recovered_to = self._changelog_ends, self.app.guard.recovered_to
        return ours if all(p in ends and recovered_to(p) >= ends[p] - 1 for p in ours) else None

    async def commit_positions(self, positions: Mapping[TP, int]) -> bool:
        """True only if the group still has this process as the member that was given these partitions."""
        if self._generation is None:
            return False
        return bool(await self._thread.call_thread(self._thread.commit_as, self._generation, positions))

    def pause_partitions(self, tps: Iterable[TP]) -> None:
        super().pause_partitions(tps)
        self._fetch_only_active()

    def resume_partitions(self, tps: Iterable[TP]) -> None:
        super().resume_partitions(tps)
        self._fetch_only_active()

    def on_buffer_drop(self, tp: TP) -> None:
        was_held_back = tp in self._buffered_partitions
        super().on_buffer_drop(tp)
        if was_held_back:
            self._fetch_only_active()

    def _fetch_only_active(self) -> None:
        self._thread.thread_loop.call_soon_threadsafe(self._thread.fetch_only, set(self._get_active_partitions()))

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self._revocations += 1
        self._changelog_ends.clear()
        await self.app.guard.hand_over()
        self._generation = None
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        # An end that was learnt during the hand-over is from before the other members' last writes.
        self._changelog_ends.clear()
        self._generation = generation_id
        await super().on_partitions_assigned(assigned, generation_id)

    async def highwaters(self, *partitions: TP) -> Mapping[TP, int]:
        asked_in = self._revocations, self._generation
        ends = await super().highwaters(*partitions)
        if asked_in == (self._revocations, self._generation) and self._generation is not None:
            self._changelog_ends.update({tp.partition: end for tp, end in ends.items() if self._is_changelog_tp(tp)})
        return ends

    async def perform_seek(self) -> None:
        """Faust would go to the committed offsets here, at the end of a recovery. Ours are in the state."""
        await self.app.guard.open_shards()

    def _new_consumer_thread(self) -> ConsumerThread:
        thread = ConsumerThread(self, loop=self.loop, thread_loop=uvloop.new_event_loop(), beacon=self.beacon)
        thread.pacer, thread.fetch_bytes_max = self.app.pacer, self.app.fetch_bytes_max
        return thread

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:  # noqa: ASYNC109
        await self.app.guard.wait_for_room()
        self.app.guard.polled({tp.partition for tp in active_partitions or () if not self._is_changelog_tp(tp)})
        messages, inputs = {}, {}
        fetched: Any = await super()._getmany(active_partitions, timeout)
        for tp, (records, asked_from, at_end) in fetched.items():
            self._read_offset.pop(tp, None)  # or Faust would drop what is fetched again after a seek
            if not self._is_changelog_tp(tp):
                self.app.guard.fetched(tp.partition, records[-1].offset + 1)
                inputs[tp] = records
            elif asked_from is None:
                continue  # Faust has yet to seek to where recovery begins
            elif asked_from <= self.app.guard.recovered_to(tp.partition) + 1:
                # Stored here, ahead of the queues that Faust empties. It sees the last offset, to follow progress.
                self.app.guard.recover(tp.partition, records, at_end=at_end)
                messages[tp] = _for_faust(tp, records[-1], None)
            else:
                # Compaction leaves gaps in the offsets too, so only where the fetch began shows that a batch was lost.
                await self._read_again(tp)
        if inputs:
            tp, records = next(iter(inputs.items()))
            messages[tp] = _for_faust(tp, records[-1], inputs)
        if not fetched:
            for tp in self._awaited_in_vain():
                await self._read_again(tp)
        return messages

    def _awaited_in_vain(self) -> list[TP]:
        """Changelogs that have been fetched to their end, while Faust still waits for a last batch that went astray."""
        recovery: Any = self.app.tables.recovery  # type: ignore[attr-defined]
        return [
            tp
            for tp, remaining in recovery.active_remaining().items()
            if remaining > 0 and self._thread.next_offsets.get(tp, -1) > recovery.active_highwaters[tp]
        ]

    async def _read_again(self, tp: TP) -> None:
        log.warning("changelog_batch_lost", partition=tp.partition)
        with contextlib.suppress(KafkaError, TimeoutError):  # the next batch or rebalance brings us back here
            await self.seek_wait({tp: max(self.app.guard.recovered_to(tp.partition), 0)})


def _for_faust(tp: TP, last: Record, value: object) -> list[ConsumerRecord]:
    """One message that stands for a whole batch."""
    return [ConsumerRecord(tp.topic, tp.partition, last.offset, last.timestamp, 0, last.key, value, None, 0, 0, ())]
