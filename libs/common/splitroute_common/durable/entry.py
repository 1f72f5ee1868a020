"""One value in a changelog: a fixed header, then a body that is the job's own."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

NOTHING_PARKED = -1

_FORMAT = 1
# Big-endian, so that comparing the bytes of two versions compares offset, then revision.
_HEADER = struct.Struct(">BQIqqqq")
HEADER_BYTES = _HEADER.size
_VERSION = slice(1, 13)

# About what the objects around a value take in memory.
OVERHEAD_BYTES = 250


@dataclass(slots=True)
class Entry:
    """`offset` is that of the last input applied, and `revision` counts the changes made since without one.

    At `upkeep_ms` an entry is written once more, or removed if it is empty.
    `parked_first` and `parked_last` are the ends of a chain of parked inputs.
    """

    offset: int
    revision: int = 0
    due_ms: int = 0
    upkeep_ms: int = 0
    parked_first: int = NOTHING_PARKED
    parked_last: int = NOTHING_PARKED
    body: bytes = b""

    @property
    def parked(self) -> bool:
        return self.parked_last != NOTHING_PARKED

    @property
    def empty(self) -> bool:
        return not self.body and not self.parked

    def pack(self) -> bytes:
        header = _HEADER.pack(
            _FORMAT, self.offset, self.revision, self.due_ms, self.upkeep_ms, self.parked_first, self.parked_last
        )
        return header + self.body

    @classmethod
    def unpack(cls, value: bytes) -> "Entry":
        found, offset, revision, due_ms, upkeep_ms, parked_first, parked_last = _HEADER.unpack_from(value)
        if found != _FORMAT:
            raise ValueError(f"saved state is in format {found}, which this release cannot read")
        return cls(offset, revision, due_ms, upkeep_ms, parked_first, parked_last, value[_HEADER.size :])


def version_of(value: bytes) -> bytes:
    return value[_VERSION]


class Change(NamedTuple):
    """A value to store, or with None a removal. Either way it gives way to a higher version."""

    key: bytes
    version: bytes
    value: bytes | None
