"""One limit of concurrency and rate for all of an agent's calls, which closes to a trickle during an outage."""

import asyncio
import time
from collections.abc import Callable

from splitroute_common.razorpay.errors import RazorpayError

FAILURES_BEFORE_PAUSE = 10

_PROBE_EVERY_S = 1.0
_BURST_S = 0.1
_TIMER_LATE_S_MAX = 0.5


class Lane:
    def __init__(self, concurrency: int, calls_per_second: float, on_pause: Callable[[RazorpayError], None]) -> None:
        self._slots = asyncio.Semaphore(concurrency)
        self._spacing_s = 1 / calls_per_second
        self._on_pause = on_pause
        self._next_call_at = 0.0
        self._failures = 0

    @property
    def paused(self) -> bool:
        return self._failures >= FAILURES_BEFORE_PAUSE

    async def enter(self, wait_s_max: float) -> bool:
        """False if no turn came in that time. After True, call `leave`."""
        if wait_s_max <= 0:
            return False
        if not self._slots.locked() and self._next_call_at <= time.monotonic():
            await self._take_turn()  # it will not wait, so it needs no timer
            return True
        try:
            async with asyncio.timeout(wait_s_max):
                await self._take_turn()
        except TimeoutError:
            return False
        return True

    def leave(self) -> None:
        self._slots.release()

    def report(self, error: RazorpayError | None, past_timeout_s: float = 0) -> None:
        """Tells the lane how a call went. One that failed well past its timeout shows only that we were frozen."""
        if error is not None and past_timeout_s > _TIMER_LATE_S_MAX:
            return
        if error is None or not error.outage:
            if self.paused:
                self._next_call_at = 0.0
            self._failures = 0
            return
        self._failures += 1
        if error.retry_after_s:
            self._next_call_at = max(self._next_call_at, time.monotonic() + error.retry_after_s)
        if self._failures == FAILURES_BEFORE_PAUSE:
            self._on_pause(error)

    async def _take_turn(self) -> None:
        await self._slots.acquire()
        try:
            while (wait_s := self._next_call_at - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(min(wait_s, _BURST_S))
        except asyncio.CancelledError:
            self._slots.release()
            raise
        if self.paused:
            self._next_call_at = time.monotonic() + _PROBE_EVERY_S
        else:
            self._next_call_at = max(self._next_call_at, time.monotonic() - _BURST_S) + self._spacing_s
