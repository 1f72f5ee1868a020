"""Keeps the inputs that wait behind a fault, each under a key of its own, chained from the newest back."""

from dataclasses import replace

from splitroute_common.durable.entries import PARKED_INPUT, Entries
from splitroute_common.durable.entry import NOTHING_PARKED, Entry
from splitroute_common.durable.job import Input
from splitroute_common.durable.saved import ParkedInput
from splitroute_schemas.codec import Decoder, encode

_parked_inputs = Decoder(ParkedInput)


def park(entries: Entries, entry: Entry, record: Input, now_ms: int) -> Entry:
    """Saves the input, and returns the key's entry with it added."""
    parked = ParkedInput(value=record.value or b"", timestamp_ms=record.timestamp_ms, previous=entry.parked_last)
    entries.put(_key(record.offset), Entry(record.offset, body=encode(parked)), now_ms)
    return replace(entry, parked_first=entry.parked_first if entry.parked else record.offset, parked_last=record.offset)


def waiting(entries: Entries, key: bytes, entry: Entry) -> list[Input]:
    """Oldest first."""
    inputs, offset = [], entry.parked_last
    while offset != NOTHING_PARKED and offset >= entry.parked_first:
        saved = entries.get(_key(offset))
        if saved is None:
            raise LookupError(f"the input parked at offset {offset} is missing from the changelog")
        parked = _parked_inputs.decode(saved.body)
        inputs.append(Input(key, parked.value, offset, parked.timestamp_ms))
        offset = parked.previous
    return inputs[::-1]


def clear(entries: Entries, record: Input, resumed_at_offset: int, now_ms: int) -> None:
    entries.put(_key(record.offset), Entry(resumed_at_offset), now_ms)


def _key(offset: int) -> bytes:
    return PARKED_INPUT + b"%d" % offset
