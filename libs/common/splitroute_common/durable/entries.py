"""A partition's entries as of now: unsaved changes, over RocksDB."""

from dataclasses import replace

from splitroute_common.durable.entry import OVERHEAD_BYTES, Change, Entry, version_of
from splitroute_common.durable.store import UPKEEP, PartitionStore
from splitroute_schemas.topics import REWRITE_AFTER_MS

# The first byte of a changelog key says what it is.
STATE = b"s"
CLAIM = b"c"
PARKED_INPUT = b"p"
POSITION = b"@"

_UPKEEP_KEYS_MAX = 500


class Entries:
    def __init__(self, store: PartitionStore) -> None:
        self.unsaved_bytes = 0
        self._store = store
        self._changed: dict[bytes, Entry] = {}
        self._saving: dict[bytes, bytes] = {}
        self._expired: set[bytes] = set()

    def get(self, key: bytes) -> Entry | None:
        entry = self._changed.get(key)
        if entry is None and (value := self._saving.get(key) or self._store.get(key)) is not None:
            entry = Entry.unpack(value)
        return entry

    def put(self, key: bytes, entry: Entry, now_ms: int) -> None:
        """An empty entry stays until its upkeep, so that a replay still finds the offset that emptied it."""
        entry.upkeep_ms = entry.upkeep_ms or now_ms + REWRITE_AFTER_MS
        self._change(key, entry)
        self._expired.discard(key)

    def keep_up(self, now_ms: int, saved_position: int) -> None:
        for key in self._store.take_due(UPKEEP, now_ms, _UPKEEP_KEYS_MAX):
            entry = self.get(key)
            if entry is None or not 0 < entry.upkeep_ms <= now_ms:
                continue
            # After a long outage a replay can still reach this state's inputs, and only its offset makes it skip them.
            put_off = key[:1] == STATE and entry.offset >= saved_position
            upkeep_ms = now_ms + REWRITE_AFTER_MS if put_off else 0
            self._change(key, replace(entry, revision=entry.revision + 1, upkeep_ms=upkeep_ms))
            if entry.empty and not put_off:
                self._expired.add(key)

    def begin_save(self) -> list[Change]:
        """In an order that is safe to cut short anywhere."""
        self._saving = {key: entry.pack() for key, entry in sorted(self._changed.items(), key=_save_order)}
        expired, self._expired, self._changed, self.unsaved_bytes = self._expired, set(), {}, 0
        return [
            Change(key, version_of(value), None if key in expired else value) for key, value in self._saving.items()
        ]

    def end_save(self) -> None:
        self._saving = {}

    def _change(self, key: bytes, entry: Entry) -> None:
        before = self._changed.get(key)
        self.unsaved_bytes += len(entry.body) + (OVERHEAD_BYTES if before is None else -len(before.body))
        self._changed[key] = entry


def _save_order(item: tuple[bytes, Entry]) -> int:
    """A parked input is written before the entry that points to it, and cleared after; the position comes last."""
    key, entry = item
    if key[:1] == PARKED_INPUT:
        return 2 if entry.empty else 0
    return 3 if key == POSITION else 1
