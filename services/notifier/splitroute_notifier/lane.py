"""One channel's share of the notifier, which no other channel can use up."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from splitroute_common.durable.shard import Shard
from splitroute_notifier.channels.base import Skipped, TryLater

# Beyond this many keys in line, an outbox is left to its timer, so a slow channel costs disk and not memory.
_KEYS_IN_LINE_MAX = 5000
_SLOW_FAILURES_MAX = 8


class Lane:
    def __init__(self, slow_s: float = 2.5) -> None:
        self._line = asyncio.Queue[tuple[Shard, bytes]]()
        self._waiting_or_in_hand: set[tuple[Shard, bytes]] = set()
        self._slow_s = slow_s
        self._slow_failures = 0
        self._in_flight = 0

    @property
    def is_idle(self) -> bool:
        return not self._waiting_or_in_hand

    def admit(self, shard: Shard, key: bytes) -> None:
        place = shard, key
        if place not in self._waiting_or_in_hand and len(self._waiting_or_in_hand) < _KEYS_IN_LINE_MAX:
            self._waiting_or_in_hand.add(place)
            self._line.put_nowait(place)

    async def serve(self, work_off: Callable[[Shard, bytes], Awaitable[None]]) -> None:
        """One sender. No two have the same key in hand."""
        while True:
            place = await self._line.get()
            await work_off(*place)
            self._waiting_or_in_hand.remove(place)
            await asyncio.sleep(0)  # a line of keys that need no call would hold up every other lane

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A channel that hangs gets one attempt at a time, and the rest are put off at once.

        Left overdue, they would fill the timers that every channel's retries share.
        """
        if self._slow_failures >= _SLOW_FAILURES_MAX and self._in_flight:
            raise TryLater("the channel is not answering")
        started_s = time.monotonic()
        self._in_flight += 1
        try:
            yield
        except Skipped:
            raise  # it says nothing about the channel
        except Exception:
            self._slow_failures = self._slow_failures + 1 if time.monotonic() - started_s >= self._slow_s else 0
            raise
        else:
            self._slow_failures = 0
        finally:
            self._in_flight -= 1
