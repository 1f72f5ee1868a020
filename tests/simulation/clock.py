"""A virtual clock, and just enough of a scheduler to run coroutines on it."""

import heapq
import itertools
import types

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
START_MS = 1_900_000_000_000


@types.coroutine
def suspend(arrange):
    """Waits until `arrange`'s argument is called, and gives back what it is called with."""
    return (yield arrange)


class Clock:
    def __init__(self):
        self.now_ms = START_MS
        self._agenda = []
        self._order = itertools.count()

    @property
    def now_s(self):
        return self.now_ms / 1000

    def after(self, delay_ms, action, *arguments):
        heapq.heappush(self._agenda, (self.now_ms + max(0, int(delay_ms)), next(self._order), action, arguments))

    def run_until(self, end_ms, done=None):
        agenda = self._agenda
        while agenda and agenda[0][0] <= end_ms:
            self.now_ms, _, action, arguments = heapq.heappop(agenda)
            action(*arguments)
            if done and done():
                return
        self.now_ms = end_ms

    async def sleep(self, delay_ms):
        await suspend(lambda wake: self.after(delay_ms, wake))

    def spawn(self, coroutine):
        return Task(self, coroutine)


class Task:
    def __init__(self, clock, coroutine):
        self.done = False
        self.result = None
        self._clock = clock
        self._coroutine = coroutine
        self._waits = 0
        clock.after(0, self._resume, 0, None)

    def kill(self):
        self.done = True
        self._coroutine.close()

    def _resume(self, wait, value):
        if self.done or wait != self._waits:  # only the first thing to wake a wait counts
            return
        self._waits = wait = wait + 1
        try:
            arrange = self._coroutine.send(value)
        except StopIteration as end:
            self.done, self.result = True, end.value
        else:
            arrange(lambda value=None: self._clock.after(0, self._resume, wait, value))
