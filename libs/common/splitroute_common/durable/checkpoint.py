"""Makes progress durable, in the one order that a crash at any step leaves safe."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from weakref import WeakKeyDictionary

from prometheus_client import Histogram

from splitroute_common.clock import now_ms
from splitroute_common.durable.entry import Change
from splitroute_common.durable.shard import Shard
from splitroute_common.kafka import paces
from splitroute_common.kafka.pacer import Pacer
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.waiting import wait_for
from splitroute_schemas.topics import Topic

VERSION_HEADER = "version"

_EVERY_S = 1.0
_SECONDS = Histogram("splitroute_checkpoint_seconds", "Time to make a checkpoint durable")


class Checkpoints:
    def __init__(
        self,
        shards: Collection[Shard],
        producer: Producer,
        changelog: Topic,
        commit: Callable[[dict[int, int]], Awaitable[bool]],
    ) -> None:
        """`shards` is a live view. `commit` gives positions to the consumer group, and says whether it took them."""
        self._shards = shards
        self._producer = producer
        self._changelog = changelog
        self._commit = commit
        self._committed = WeakKeyDictionary[Shard, int]()
        self._one_at_a_time = asyncio.Lock()
        self._wanted = asyncio.Event()
        self._waiters: list[tuple[Shard, asyncio.Future[bool]]] = []
        self._pacer = Pacer(paces.CLAIMS)

    async def run(self) -> None:
        while True:
            await wait_for(self._wanted, _EVERY_S)
            await asyncio.sleep(self._pacer.wait_s())
            await self.save()

    async def confirm(self, shard: Shard) -> bool:
        """True once the shard's changes so far are in Kafka, and are certain to be seen by any later owner.

        The group refuses a commit from a member that it has replaced. So a commit that succeeds after
        the write shows that nobody else had begun to recover the partition by then. A static member's successor
        keeps its generation, but not its member id, so this holds for it too.
        """
        while shard.owned:
            waiter: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
            self._waiters.append((shard, waiter))
            self._wanted.set()
            if await waiter:
                return True
            await asyncio.sleep(0.2)
        return False

    async def save(self, *, hand_over: bool = False) -> None:
        """With `hand_over`, the shards are given up at the moment that their state is taken."""
        async with self._one_at_a_time:
            self._wanted.clear()
            waiters, self._waiters = self._waiters, []
            self._pacer.passed(len(waiters))
            shards = [shard for shard in self._shards if shard.owned]
            committed = False
            try:
                saving = [(shard, changes) for shard in shards if (changes := shard.begin_save(now_ms()))]
                if hand_over:
                    _give_up(shards)
                if saving:
                    with _SECONDS.time():
                        await self._write(saving)
                if shards and (saving or waiters):
                    committed = await self._commit_moved(shards)
            except BaseException:
                # Another checkpoint would save a position past the states that this one took and did not write.
                _give_up(shards)
                raise
            finally:
                for shard, waiter in waiters:
                    if not waiter.done():
                        waiter.set_result(committed and shard in shards)

    async def _commit_moved(self, shards: list[Shard]) -> bool:
        """The group judges the member and not the partition, so any one position is enough to confirm a claim."""
        moved = {s: s.saved_position for s in shards if self._committed.get(s) != s.saved_position}
        positions = moved or {shards[0]: shards[0].saved_position}
        if taken := await self._commit({shard.partition: position for shard, position in positions.items()}):
            self._committed.update(positions)
        return taken

    async def _write(self, saving: list[tuple[Shard, list[Change]]]) -> None:
        # 1. Outputs. A saved state makes a replay skip its inputs, so what they produced must be safe first.
        await self._producer.acknowledged()
        # 2. States, then the position. A partition keeps its order, so a crash leaves some first part of them.
        last_offsets: dict[int, int] = {}
        for shard, changes in saving:
            for key, version, value in changes:
                headers = {VERSION_HEADER: version} if value is None else None
                on_offset = partial(last_offsets.__setitem__, shard.partition) if key == changes[-1].key else None
                self._producer.send(Outgoing(self._changelog, key, value, shard.partition, headers, on_offset))
        await self._producer.acknowledged()
        # 3. RocksDB, which is only a copy.
        for shard, changes in saving:
            shard.end_save(changes, last_offsets[shard.partition], now_ms())


def _give_up(shards: list[Shard]) -> None:
    for shard in shards:
        shard.owned = False
