"""Reads a changelog into its store, without writing the versions that later ones replace."""

from collections import OrderedDict
from collections.abc import Iterable

from splitroute_common.durable.entry import Change
from splitroute_common.durable.store import PartitionStore

# Enough for the orders that one partition has open at once. It is needed for one partition at a time.
_HELD_BYTES_MAX = 12 << 20
_BYTES_A_CHANGE = 300
_WRITE_CHANGES_MAX = 200


class CatchUp:
    """The store's own `read_to` moves only at `finish`, so a crash before that reads the same records again."""

    def __init__(self, store: PartitionStore) -> None:
        self.read_to = store.read_to
        self._store = store
        self._current_at_ms = 0
        self._held = OrderedDict[bytes, Change]()
        self._held_bytes = 0

    def add(self, changes: Iterable[Change], read_to: int, current_at_ms: int) -> None:
        held, removals = self._held, []
        for change in changes:
            key, version, value = change
            if (before := held.get(key)) is not None:
                if before.version > version:
                    continue
                self._held_bytes -= _size(held.pop(key))
            if value is None:
                removals.append(change)
            else:
                held[key] = change
                self._held_bytes += len(value) + _BYTES_A_CHANGE
        if removals:
            self._store.write(removals)
        self._write_oldest(_HELD_BYTES_MAX)
        self.read_to, self._current_at_ms = read_to, current_at_ms

    def finish(self) -> None:
        self._write_oldest(0)
        self._store.write((), self.read_to, self._current_at_ms)

    def _write_oldest(self, keep_bytes: int) -> None:
        while self._held_bytes > keep_bytes:
            oldest = [self._held.popitem(last=False)[1] for _ in range(min(len(self._held), _WRITE_CHANGES_MAX))]
            self._held_bytes -= sum(map(_size, oldest))
            self._store.write(oldest)


def _size(change: Change) -> int:
    return len(change.value or b"") + _BYTES_A_CHANGE
