"""Look-ups that arrive during one query share the next, since a query costs about as much for many keys as for one."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Generic, TypeVar

from splitroute_common.host import Host
from splitroute_common.kafka import paces
from splitroute_common.kafka.pacer import Pacer

T = TypeVar("T")


class SharedReads(Generic[T]):
    """`read` gives what it found of the keys. If it raises, the process stops."""

    def __init__(
        self, host: Host, read: Callable[[list[str]], Awaitable[Mapping[str, T]]], pace: paces.Pace = paces.AT_ONCE
    ) -> None:
        self._pacer = Pacer(pace)
        self._read = read
        self._wanted: dict[str, list[asyncio.Future[T | None]]] = {}
        self._has_wanted = asyncio.Event()
        host.spawn(self._serve())

    async def get(self, key: str) -> T | None:
        waiter: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        self._wanted.setdefault(key, []).append(waiter)
        self._has_wanted.set()
        return await waiter

    async def _serve(self) -> None:
        while True:
            await self._has_wanted.wait()
            if wait_s := self._pacer.wait_s():
                await asyncio.sleep(wait_s)
            self._has_wanted.clear()
            wanted, self._wanted = self._wanted, {}
            self._pacer.passed(len(wanted))
            found = await self._read(list(wanted))
            for key, waiters in wanted.items():
                for waiter in waiters:
                    if not waiter.done():
                        waiter.set_result(found.get(key))
