"""Which keys' timers should ring now."""

from splitroute_common.durable.entries import Entries
from splitroute_common.durable.store import TIMERS, PartitionStore

RING_AGAIN_MS = 10_000

# Sooner than this, a timer could come due before a checkpoint has put it in the index.
_NEAR_MS = 2000
_RINGING_MAX = 2000


class Timers:
    def __init__(self, store: PartitionStore, entries: Entries) -> None:
        self._store = store
        self._entries = entries
        self._ring_at_ms: dict[bytes, int] = {}

    def moved(self, key: bytes, due_ms: int, now_ms: int) -> None:
        self._ring_at_ms.pop(key, None)
        # With no room here, the timer is found in the index once it has been saved.
        if 0 < due_ms < now_ms + _NEAR_MS and len(self._ring_at_ms) < _RINGING_MAX:
            self._ring_at_ms[key] = due_ms

    def due(self, now_ms: int) -> list[bytes]:
        for key in self._store.take_due(TIMERS, now_ms, _RINGING_MAX - len(self._ring_at_ms)):
            self._ring_at_ms.setdefault(key, 0)
        ringing = []
        for key in [key for key, at_ms in self._ring_at_ms.items() if at_ms <= now_ms]:
            entry = self._entries.get(key)
            due_ms = 0 if entry is None or entry.parked else entry.due_ms
            if 0 < due_ms <= now_ms:
                self._ring_at_ms[key] = now_ms + RING_AGAIN_MS
                ringing.append(key)
            else:
                self.moved(key, due_ms, now_ms)
        return ringing
