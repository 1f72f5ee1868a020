"""The framing, and what damaged bytes do."""

import tracemalloc

import pytest

from splitroute_schemas.avro import marker_of
from splitroute_schemas.codec import MARKER_BYTES, Decoder, UnreadableRecord, encode
from splitroute_schemas.events import PaymentEvent, Posting
from splitroute_schemas.public import PUBLIC
from splitroute_schemas.record import PublicRecord, Record
from splitroute_schemas.state import pack, unpack


class Tick(PublicRecord):
    at_ms: int


class Tock(Record):
    at_ms: int


EVENT = PaymentEvent(
    key="1",
    sequence=2,
    name="paid",
    at_ms=3,
    details={"dish": "इडली"},
    postings=[Posting(account="cash", party="", amount_paise=-(10**13))],
    snapshot="{}",
)
DATA = encode(EVENT)
events = Decoder(PaymentEvent)


def fingerprint(text):
    """CRC-64-AVRO, as the specification defines it."""
    value = empty = 0xC15D213AA4D7A795
    for byte in text:
        value ^= byte
        for _ in range(8):
            value = (value >> 1) ^ (empty if value & 1 else 0)
    return value.to_bytes(8, "little")


def long(number):
    rest, encoded = (number << 1) ^ (number >> 63), b""
    while rest > 127:
        encoded, rest = encoded + bytes([rest & 127 | 128]), rest >> 7
    return encoded + bytes([rest])


def test_framing_is_avros_single_object_encoding():
    # The figure for "int" is the one in Avro's own test data.
    assert marker_of("int") == b"\xc3\x01" + (8247732601305521295).to_bytes(8, "little")
    canonical = b'{"name":"splitroute.Tick","type":"record","fields":[{"name":"at_ms","type":"long"}]}'
    assert encode(Tick(at_ms=64)) == b"\xc3\x01" + fingerprint(canonical) + b"\x80\x01"


TOCK = fingerprint(b'{"name":"splitroute.Tock","type":"record","fields":[{"name":"at_ms","type":"long"}]}')


def test_a_private_record_is_messagepack_behind_its_avro_fingerprint_and_is_read_as_avro_too():
    packed = encode(Tock(at_ms=64))
    assert packed == b"\xc1\x01" + TOCK + b"\x81\xa5at_ms\x40"
    assert Decoder(Tock).decode(packed) == Decoder(Tock).decode(b"\xc3\x01" + TOCK + b"\x80\x01") == Tock(at_ms=64)


def test_a_private_record_that_is_damaged_is_unreadable():
    packed = encode(Tock(at_ms=64))
    huge = (packed[:MARKER_BYTES] + kind + b"\xff" * 4 for kind in (b"\xdb", b"\xdd", b"\xdf"))
    for data in (packed + b"\0", packed[:-1] + b"\xa1x", *huge, *(packed[:end] for end in range(len(packed)))):
        with pytest.raises(UnreadableRecord):
            Decoder(Tock).decode(data)


def test_exactly_the_records_of_the_public_topics_are_avro():
    ours = {each for each in PublicRecord.__subclasses__() if each.__module__.startswith("splitroute_")}
    assert ours == {contract.record for contract in PUBLIC}


def test_a_record_comes_back_as_it_was():
    assert events.decode(DATA) == unpack(pack(EVENT), PaymentEvent) == EVENT


def test_a_record_that_is_cut_short_overlong_or_of_another_type_is_unreadable():
    for data in (None, DATA + b"\0", encode(Tick(at_ms=1)), *(DATA[:end] for end in range(len(DATA)))):
        with pytest.raises(UnreadableRecord):
            events.decode(data)


@pytest.mark.parametrize("size", [2**28, 2**31, 2**62, -(2**28), -(2**62)])
@pytest.mark.parametrize("fields_before", [0, 7, 8], ids=["string", "map", "array"])
def test_a_huge_length_or_count_is_unreadable_and_allocates_nothing(size, fields_before):
    data = DATA[:MARKER_BYTES] + bytes(fields_before) + long(size) + bytes(100)
    tracemalloc.start()
    try:
        with pytest.raises(UnreadableRecord):
            events.decode(data)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 10_000_000
