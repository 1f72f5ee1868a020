"""Bare records lose none of aiokafka's checks."""

from itertools import islice

import pytest
from aiokafka.errors import CorruptRecordException
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords

from splitroute_common.durable.fetched import _BareRecords


def batch():
    builder = DefaultRecordBatchBuilder(2, 0, 0, -1, -1, -1, 10_000)
    for offset, value in enumerate((b"first", b"second", None, b"fourth")):
        builder.append(offset, 7, b"key", value, [("name", b"%d" % offset)])
    return bytes(builder.build())


def records_of(data, from_offset):
    return _BareRecords(("topic", 0), MemoryRecords(data), None, from_offset, None, None, True, 0)


def test_reading_begins_at_the_offset_asked_for_and_goes_on_where_it_stopped():
    records = records_of(batch(), 1)
    read = [(r.offset, r.timestamp, r.key, r.value, dict(r.headers)) for r in islice(records, 2)]
    assert read == [(1, 7, b"key", b"second", {"name": b"1"}), (2, 7, b"key", None, {"name": b"2"})]
    assert records.next_fetch_offset == 3
    assert [record.value for record in records] == [b"fourth"]


def test_a_damaged_batch_is_refused():
    with pytest.raises(CorruptRecordException):
        list(records_of(batch().replace(b"second", b"sekond"), 0))
