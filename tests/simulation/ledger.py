"""What the ledger does, without PostgreSQL: each event once, and stray webhooks sent to their order."""

from collections import defaultdict

from msgspec.structs import replace


class Ledger:
    def __init__(self, world):
        self.events = defaultdict(list)
        self.journal = []
        self.conflicts = []
        self.unmatched = defaultdict(list)
        self._world = world
        self._owners = defaultdict(list)

    def record(self, event):
        """True the first time that an event is seen."""
        history = self.events[event.key]
        if event.sequence != len(history) + 1:
            if event.sequence > len(history) or history[event.sequence - 1] != event:
                self.conflicts.append(event)
            self._world.count("event repeated")
            return False
        history.append(event)
        self.journal.append((self._world.clock.now_ms, event))
        if event.reference and event.key not in self._owners[event.reference]:
            self._owners[event.reference].append(event.key)
            for news in self.unmatched.get(event.reference, ()):
                self._send(event.key, news)
        return True

    def keep_stray(self, news):
        for gateway_id in news.owner_ids():
            self.unmatched[gateway_id].append(news)
            for key in self._owners.get(gateway_id, ()):
                self._send(key, news)

    def _send(self, key, news):
        self._world.count("webhook routed by look-up")
        self._world.clock.after(self._world.hop_ms(), self._world.engine.send, key, replace(news, looked_up=True))
