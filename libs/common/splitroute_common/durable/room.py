"""Bounds the unsaved states of a job in which a small change can rewrite a large state."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Sequence

from splitroute_common.durable.job import Input
from splitroute_common.durable.shard import Shard


class Room:
    def __init__(self, shards: Collection[Shard], unsaved_bytes_max: int, save: Callable[[], Awaitable[None]]) -> None:
        """`shards` is a live view."""
        self._shards = shards
        self._unsaved_bytes_max = unsaved_bytes_max
        self._save = save
        self._saving = asyncio.Lock()
        self._applying = asyncio.Lock()
        self._waiting = deque[tuple[Shard, Sequence[Input]]]()

    async def make(self) -> None:
        """Returns when one more state may be changed. It yields to the loop only if it has to save."""
        if self._is_full():
            async with self._saving:
                if self._is_full():
                    await self._save()

    async def apply(
        self, shard: Shard, records: Sequence[Input], apply: Callable[[Shard, Sequence[Input]], None]
    ) -> None:
        """Makes room before each record. Batches keep the order in which they came."""
        self._waiting.append((shard, records))
        async with self._applying:
            for record in records:
                await self.make()
                apply(shard, (record,))
            self._waiting.popleft()

    async def applied(self) -> None:
        """Returns when the batches that were waiting have been applied."""
        async with self._applying:
            pass

    def holds_next_of(self, shard: Shard) -> bool:
        return any(
            owner is shard and records[0].offset <= shard.next_offset <= records[-1].offset
            for owner, records in self._waiting
        )

    def _is_full(self) -> bool:
        return sum(shard.unsaved_bytes for shard in self._shards) > self._unsaved_bytes_max
