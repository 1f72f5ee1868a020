"""The real `decide`, fed from an inbox that it can fall behind on, and replay after a crash."""

from simulation.clock import SECOND
from splitroute_engine import decide as rules
from splitroute_engine.post import Postmark
from splitroute_schemas.messages import Message
from splitroute_schemas.news import TimerFired

_PARTITIONS = 3


class Engine:
    def __init__(self, world):
        self.states = {}
        self._world = world
        self._clock = world.clock
        self._inbox = []
        self._position = 0
        self._due_ms = {}
        self._down_until_ms = 0
        self._checkpoint = 0, {}, {}
        self._postmarks = [Postmark(partition) for partition in range(_PARTITIONS)]

    def send(self, key, record):
        self._inbox.append((key, record, self._clock.now_ms))
        self._clock.after(self._world.hop_ms(), self._work)

    def checkpoint(self):
        self._checkpoint = self._position, dict(self.states), dict(self._due_ms)

    def crash(self, down_ms):
        self._position, self.states, self._due_ms = self._checkpoint[0], *map(dict, self._checkpoint[1:])
        self._postmarks = [Postmark(partition) for partition in range(_PARTITIONS)]
        self._down_until_ms = max(self._down_until_ms, self._clock.now_ms + down_ms)
        self._clock.after(self._down_until_ms - self._clock.now_ms, self._restart)

    def _restart(self):
        self._work()
        for key, due_ms in self._due_ms.items():
            self._clock.after(due_ms - self._clock.now_ms, self._ring, key, due_ms)

    def _work(self):
        while self._position < len(self._inbox) and self._clock.now_ms >= self._down_until_ms:
            key, record, appended_ms = self._inbox[self._position]
            self._position += 1
            decision = rules.decide(key, self.states.get(key, b""), record, appended_ms)
            self._world.tell(key, "input", record)
            if decision.state is not None:
                self.states[key] = decision.state
                if decision.due_ms != self._due_ms.get(key):
                    self._due_ms[key] = decision.due_ms
                    self._clock.after(decision.due_ms - self._clock.now_ms, self._ring, key, decision.due_ms)
            for output in decision.outputs:
                if isinstance(output, Message):
                    self._postmarks[ord(key[-1]) % _PARTITIONS].stamp(output, self._position)
                    self.send(output.to, output)
                else:
                    self._world.route(key, output)

    def _ring(self, key, due_ms):
        now_ms = self._clock.now_ms
        if not due_ms or self._due_ms.get(key) != due_ms or now_ms < self._down_until_ms:
            return
        if "/" in key and now_ms > self._world.payees_rest_from_ms:
            return  # a payee is polled every day for ever, which would swamp a run that waits for deletions
        self.send(key, TimerFired(at_ms=now_ms, gate=self._world.platform.gate))
        self._clock.after(10 * SECOND, self._ring, key, due_ms)
