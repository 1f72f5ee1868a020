"""Runs a job on the partitions that the consumer group gives this process."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Collection, Sequence
from typing import cast

from aiokafka.errors import KafkaError
from faust.types import TP
from prometheus_client import Counter, Gauge

from splitroute_common.clock import now_ms
from splitroute_common.durable.catch_up import CatchUp
from splitroute_common.durable.checkpoint import Checkpoints
from splitroute_common.durable.consumer import Consumer
from splitroute_common.durable.faust_app import App, build_app
from splitroute_common.durable.fetched import Record
from splitroute_common.durable.job import Input, Job
from splitroute_common.durable.room import Room
from splitroute_common.durable.shard import Shard
from splitroute_common.durable.store import PartitionStore
from splitroute_common.durable.watchdog import Standstills, Watchdog
from splitroute_common.host import Host
from splitroute_common.kafka.admin import TopicWatch
from splitroute_common.kafka.producer import Producer
from splitroute_common.logs import log
from splitroute_common.settings import AgentSettings, CannotStart
from splitroute_schemas.topics import Topic

_TICK_S = 0.25
_UNSENT_RECORDS_MAX = 1500
_UNSENT_RECORDS_TO_STOP_TIMERS = 10_000
_STOP_TIMEOUT_S = 10
_ASK_AGAIN_AFTER_MS = 5000

_INPUTS = Counter("splitroute_inputs", "Input records handed to the durable agent", ["service"])
_REWINDS = Counter("splitroute_rewinds", "Times that skipped input was fetched again", ["service"])
_PARKED = Gauge("splitroute_parked_keys", "Orders and payees whose inputs wait behind a fault", ["service"])
_AWAITING = Gauge(
    "splitroute_partitions_awaiting_upgrade", "Partitions whose next input needs a later release", ["service"]
)
_OWNED = Gauge("splitroute_owned_partitions", "Partitions that this process works on", ["service"])


class DurableAgent:
    def __init__(self, host: Host, settings: AgentSettings, job: Job, producer: Producer) -> None:
        self._host = host
        self._settings = settings
        self._job = job
        self._producer = producer
        self._source = settings.name_of(job.source)
        self._topic_ids: dict[Topic, str] = {}
        self._stores: dict[int, PartitionStore] = {}
        self._catching_up: dict[int, CatchUp] = {}
        self._shards: dict[int, Shard] = {}
        self._open = False
        self._taking_input = True
        self._fetched_to: dict[int, int] = {}
        self._stood_at: dict[int, int] = {}
        self._ask_again_at_ms: dict[int, int] = {}
        self._app: App | None = None
        self._watch: TopicWatch | None = None
        self._waiting_for_room = False
        self._watchdog = Watchdog(job.service, self._may_stand_still)
        self._standstills = Standstills()
        self.checkpoints = Checkpoints(self._shards.values(), producer, job.changelog, self._commit)
        self.room = Room(self._shards.values(), job.unsaved_bytes_max, self._save)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        service = self._job.service
        self._host.ready[f"{service} has recovered its state"] = lambda: self._open
        _PARKED.labels(service).set_function(lambda: sum(shard.parked_keys for shard in self._shards.values()))
        _AWAITING.labels(service).set_function(lambda: sum(shard.awaits_upgrade for shard in self._shards.values()))
        for counter in (_INPUTS, _REWINDS):
            counter.labels(service)
        _OWNED.labels(service).set_function(lambda: len(self._shards))
        self._watch = TopicWatch(self._host, self._settings, service)
        work = self._host.spawn(self._run(self._watch))
        self._host.spawn(self._watchdog.run())
        self._host.spawn(self.checkpoints.run())
        try:
            yield
        finally:
            self._taking_input = False
            work.cancel()
            await self._stop()

    async def _run(self, watch: TopicWatch) -> None:
        self._topic_ids = await watch.topic_ids()
        self._app = app = build_app(self._settings, self._job, self)
        self._host.spawn(app.start())
        while not app.should_stop:
            await asyncio.sleep(_TICK_S)
            for shard in list(self._shards.values()):
                if shard.owned:
                    # While Kafka is away, timers that ring again and again would fill the memory.
                    if self._producer.backlog <= _UNSENT_RECORDS_TO_STOP_TIMERS:
                        shard.tick(now_ms())
                    await self._rewind_if_skipped(shard)
        raise RuntimeError("Faust stopped") from app.crash_reason

    async def _stop(self) -> None:
        """Whatever does not finish in time is left as a crash would leave it, which is safe."""
        with contextlib.suppress(TimeoutError):
            if not self._host.failed:
                await self._job.finish()
                async with asyncio.timeout(_STOP_TIMEOUT_S):
                    await self.hand_over()
            if self._app is not None:
                async with asyncio.timeout(_STOP_TIMEOUT_S):
                    await self._app.stop()

    @property
    def _consumer(self) -> Consumer:
        return cast(Consumer, cast(App, self._app).consumer)

    def _may_stand_still(self) -> bool:
        has_nothing_to_do = self._open and not self._shards
        return has_nothing_to_do or self._waiting_for_room or self._watch is None or not self._watch.reachable

    async def _save(self, *, hand_over: bool = False) -> None:
        """For Faust's tasks, which swallow errors and get cancelled. A checkpoint must end, or stop the process."""
        await asyncio.shield(self._host.spawn(self.checkpoints.save(hand_over=hand_over)))

    async def wait_for_room(self) -> None:
        self._waiting_for_room = True
        try:
            await self._job.wait_for_room()
            if self._producer.backlog > _UNSENT_RECORDS_MAX:
                await self._producer.acknowledged()
            await self.room.applied()
            await self.room.make()
        finally:
            self._waiting_for_room = False

    def polled(self, partitions: Collection[int]) -> None:
        if self._open and all(
            shard.owned and p in partitions and (shard.awaits_upgrade or self._standstills.moves(p, shard.next_offset))
            for p, shard in self._shards.items()
        ):
            self._watchdog.progressed()

    def fetched(self, partition: int, next_offset: int) -> None:
        self._fetched_to[partition] = next_offset
        if shard := self._shards.get(partition):
            self._standstills.fetched(partition, shard.next_offset, next_offset)

    def receive(self, partition: int, records: Sequence[Record]) -> None:
        shard = self._shards.get(partition)
        if shard is None or not shard.owned or not self._taking_input:
            return
        _INPUTS.labels(self._job.service).inc(len(records))
        inputs = [Input(r.key or b"", r.value, r.offset, r.timestamp, r.headers) for r in records]
        if self._job.has_large_states:
            self._host.spawn(self.room.apply(shard, inputs, self._apply))
        else:
            self._apply(shard, inputs)

    def _apply(self, shard: Shard, inputs: Sequence[Input]) -> None:
        try:
            if shard.owned and self._taking_input:
                shard.apply(inputs, now_ms())
        except Exception as error:  # Faust would log it and carry on
            shard.owned = False
            self._host.stop(error)

    def recovered_to(self, partition: int) -> int:
        return (self._catching_up.get(partition) or self._store(partition)).read_to

    def recover(self, partition: int, records: Sequence[Record], *, at_end: bool) -> None:
        if records[-1].offset > self.recovered_to(partition):
            catch_up = self._catching_up.pop(partition, None) or CatchUp(self._store(partition))
            catch_up.add(records)
            if at_end or self._catching_up:  # only one partition holds states in memory
                catch_up.finish()
            else:
                self._catching_up[partition] = catch_up
            if partition in self._consumer.active_partitions():  # a standby's progress says nothing of ours
                self._watchdog.progressed()

    async def open_shards(self) -> None:
        partitions = self._consumer.recovered_partitions()
        if self._open or partitions is None or not self._taking_input:
            return
        try:
            self._finish_catching_up()
            for partition in partitions:
                self._shards[partition] = Shard(
                    self._job,
                    partition,
                    self._store(partition),
                    source_id=self._topic_ids[self._job.source],
                    send=self._producer.send,
                )
        except Exception as error:
            self._host.stop(error)
            return
        self._open = True
        log.info("partitions_opened", positions={p: shard.next_offset for p, shard in self._shards.items()})
        for shard in self._shards.values():
            self._host.spawn(self._seek(shard))

    async def hand_over(self) -> None:
        await self._save(hand_over=True)
        self._open = False
        self._shards.clear()
        self._fetched_to.clear()
        self._stood_at.clear()
        self._standstills = Standstills()
        self._finish_catching_up()
        for store in self._stores.values():
            store.discard_if_stale(now_ms())

    def _finish_catching_up(self) -> None:
        while self._catching_up:
            self._catching_up.popitem()[1].finish()

    async def _commit(self, positions: dict[int, int]) -> bool:
        return await self._consumer.commit_positions({TP(self._source, p): at for p, at in positions.items()})

    async def _rewind_if_skipped(self, shard: Shard) -> None:
        """Faust has dropped input if it has fetched past a shard that then stands still."""
        partition = shard.partition
        if shard.awaits_upgrade:
            # It may only be that Kafka could not say which release wrote the record.
            if now_ms() >= self._ask_again_at_ms.get(partition, 0):
                self._ask_again_at_ms[partition] = now_ms() + _ASK_AGAIN_AFTER_MS
                await self._seek(shard)
        elif self._fetched_to.get(partition, 0) <= shard.next_offset or self.room.holds_next_of(shard):
            self._stood_at.pop(partition, None)
        elif self._stood_at.get(partition) != shard.next_offset:
            self._stood_at[partition] = shard.next_offset
        else:
            _REWINDS.labels(self._job.service).inc()
            log.warning("input_skipped_by_faust", partition=partition, offset=shard.next_offset)
            await self._seek(shard)

    async def _seek(self, shard: Shard) -> None:
        tp = TP(self._source, shard.partition)
        while shard.owned:
            try:
                position = shard.next_offset
                first = (await self._consumer.earliest_offsets(tp))[tp]
                end = (await self._consumer.highwaters(tp))[tp]
                if position == shard.next_offset and not first <= position <= end:
                    raise CannotStart(
                        f"{tp.topic} partition {tp.partition} holds offsets {first} to {end}, but the saved "
                        f"position is {position}: going on would lose input"
                    )
                if shard.owned:
                    self._fetched_to.pop(shard.partition, None)
                    await self._consumer.seek_wait({tp: shard.next_offset})
                return
            except (KafkaError, TimeoutError) as error:
                log.warning("seek_failed", partition=shard.partition, error=type(error).__name__)
                await asyncio.sleep(0.5)

    def _store(self, partition: int) -> PartitionStore:
        if partition not in self._stores:
            path = self._settings.state_dir / self._job.service / f"partition-{partition}"
            try:
                store = PartitionStore(path, self._topic_ids[self._job.changelog])
            except Exception as error:
                self._host.stop(error)
                raise
            store.discard_if_stale(now_ms())
            self._stores[partition] = store
        return self._stores[partition]
