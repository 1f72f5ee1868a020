"""One partition's copy of its changelog in RocksDB, with indexes by time."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import rocksdict

from splitroute_common.durable.entry import HEADER_BYTES, Change, Entry, version_of
from splitroute_common.durable.rocks import WriteBuffer, open_database
from splitroute_common.settings import CannotStart
from splitroute_schemas.policy import DAY_MS
from splitroute_schemas.topics import TOMBSTONE_RETENTION_MS

# Keys from "~" on are local, and never in the changelog.
TIMERS = b"~t"
UPKEEP = b"~u"
PARKED = b"~p"
_READ_TO = b"~offset"
_CURRENT_AT = b"~current"
_CHANGELOG_ID = b"~changelog"

# A scan notes the next time in its index, so that most ticks need not ask RocksDB.
_LOOK_AHEAD_MS = 30_000


class PartitionStore:
    def __init__(self, path: Path, changelog_id: str) -> None:
        self._db = open_database(path)
        self._write_buffer = WriteBuffer(self._db)
        self._scanned_to: dict[bytes, bytes] = {}
        if self._db.get(_CHANGELOG_ID, changelog_id.encode()) != changelog_id.encode():
            raise CannotStart(
                f"{path} was built from another changelog topic than the one in Kafka. It may be the only copy "
                "of that state: check the brokers and the topic prefix, or move it away to start without it"
            )
        self._db.put(_CHANGELOG_ID, changelog_id.encode())
        self.read_to = self._number(_READ_TO, -1)

    def get(self, key: bytes) -> bytes | None:
        value: bytes | None = self._db.get(key)
        return value

    def write(self, changes: Iterable[Change], read_to: int | None = None, current_at_ms: int = 0) -> None:
        """All or nothing. `read_to` is the changelog offset up to which nothing is then missing here."""
        batch = rocksdict.WriteBatch(raw_mode=True)
        written: dict[bytes, bytes | None] = {}
        for key, version, value in changes:
            held = written[key] if key in written else self._db.get(key)
            if held is not None:
                if version_of(held) > version:
                    continue
                for index, item in _index_items(key, held):
                    batch.delete(index + item)
            written[key] = value
            if value is None:
                batch.delete(key)
                continue
            batch.put(key, value)
            for index, item in _index_items(key, value):
                batch.put(index + item, b"")
                if item < self._scanned_to.get(index, b""):
                    self._scanned_to[index] = item
        if read_to is not None:
            batch.put(_READ_TO, b"%d" % read_to)
            batch.put(_CURRENT_AT, b"%d" % max(current_at_ms, self._number(_CURRENT_AT, 0)))
        self._db.write(batch)
        self._write_buffer.grew()
        if read_to is not None:
            self.read_to = read_to

    def discard_if_stale(self, now_ms: int) -> None:
        """Kafka forgets a removal after a while, and a copy older than that would keep the key for ever."""
        if self._number(_CURRENT_AT, 0) < now_ms - TOMBSTONE_RETENTION_MS + DAY_MS:
            batch = rocksdict.WriteBatch(raw_mode=True)
            batch.delete_range(b"", b"\xff")
            batch.put(_CHANGELOG_ID, self._db.get(_CHANGELOG_ID))
            batch.put(_READ_TO, b"-1")
            batch.put(_CURRENT_AT, b"%d" % now_ms)
            self._db.write(batch)
            self.read_to = -1

    def rescan(self) -> None:
        self._scanned_to.clear()

    def take_due(self, index: bytes, now_ms: int, limit: int) -> list[bytes]:
        """Keys whose time in that index has come, each given once until it is written again or `rescan` is called."""
        end = _time(now_ms + 1)
        start = self._scanned_to.get(index, b"")
        if limit <= 0 or start >= end:
            return []
        keys: list[bytes] = []
        self._scanned_to[index] = horizon = _time(now_ms + _LOOK_AHEAD_MS)
        for item in self._items(index, start, horizon):
            if item >= end or len(keys) == limit:
                self._scanned_to[index] = item
                break
            keys.append(item[8:])
        return keys

    def parked_count(self) -> int:
        return sum(1 for _ in self._items(PARKED, b"", b"\xff"))

    def flush(self) -> None:
        """Frees memory. What was written is no safer for it."""
        self._write_buffer.flush()

    def close(self) -> None:
        self._write_buffer.close()
        self._db.close()

    def _items(self, index: bytes, start: bytes, end: bytes) -> Iterator[bytes]:
        # The bound keeps RocksDB from wading through every deleted item that lies beyond it.
        options: Any = rocksdict.ReadOptions()
        options.set_iterate_upper_bound(index + end)
        for key in self._db.keys(from_key=index + start, read_opt=options):
            assert isinstance(key, bytes)
            yield key[len(index) :]

    def _number(self, key: bytes, default: int) -> int:
        value = self._db.get(key)
        return default if value is None else int(value)


def _time(milliseconds: int) -> bytes:
    return milliseconds.to_bytes(8, "big")


def _index_items(key: bytes, value: bytes) -> Iterator[tuple[bytes, bytes]]:
    entry = Entry.unpack(value[:HEADER_BYTES])
    if entry.parked:
        yield PARKED, key
    elif entry.due_ms:
        yield TIMERS, _time(entry.due_ms) + key
    if entry.upkeep_ms:
        yield UPKEEP, _time(entry.upkeep_ms) + key
