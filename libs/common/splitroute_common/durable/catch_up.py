"""Reads a changelog into its store, without writing the versions that later ones replace."""

from collections.abc import Sequence
from itertools import islice

from splitroute_common.durable.checkpoint import VERSION_HEADER
from splitroute_common.durable.entry import OVERHEAD_BYTES, Change, version_of
from splitroute_common.durable.fetched import Record
from splitroute_common.durable.store import PartitionStore

# Enough for the orders that one partition has open at once. It is needed for one partition at a time.
_HELD_BYTES_MAX = 12 << 20
_WRITE_CHANGES_MAX = 100
_NEWEST = b"\xff" * 12


class CatchUp:
    """The store's own `read_to` moves only at `finish`, so a crash before that reads the same records again."""

    def __init__(self, store: PartitionStore) -> None:
        self.read_to = store.read_to
        self._store = store
        self._current_at_ms = 0
        self._held: dict[bytes, bytes] = {}  # the longest unchanged comes first
        self._held_bytes = 0
        self._overflowed = False

    def add(self, records: Sequence[Record]) -> None:
        held, removals = self._held, []
        for record in records:
            if record.offset <= self.read_to:
                continue
            key, value = record.key, record.value
            version = dict(record.headers).get(VERSION_HEADER, _NEWEST) if value is None else version_of(value)
            if (before := held.get(key)) is not None:
                if version_of(before) > version:
                    continue
                del held[key]
                self._held_bytes -= len(before)
            if value is None:
                removals.append(Change(key, version, None))
            else:
                held[key] = value
                self._held_bytes += len(value)
        if removals:
            self._store.write(removals)
        self._overflowed |= self._write_oldest(_HELD_BYTES_MAX)
        self.read_to, self._current_at_ms = records[-1].offset, records[-1].timestamp

    def finish(self) -> None:
        self._write_oldest(0)
        self._store.write((), self.read_to, self._current_at_ms)
        if self._overflowed:  # the next partition has more use for the memory
            self._store.flush()

    def _write_oldest(self, keep_bytes: int) -> bool:
        held, count = self._held, len(self._held)
        while self._held_bytes + OVERHEAD_BYTES * len(held) > keep_bytes:
            oldest = list(islice(held.items(), _WRITE_CHANGES_MAX))
            self._store.write([Change(key, version_of(value), value) for key, value in oldest])
            self._held_bytes -= sum(len(held.pop(key)) for key, _ in oldest)
        return len(held) < count
