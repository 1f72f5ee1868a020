"""What this release makes of records and states that a later one wrote."""

from typing import Literal

import msgspec
import pytest

from splitroute_schemas import releases
from splitroute_schemas.avro import marker_of, schema_of
from splitroute_schemas.codec import Decoder, UnreadableRecord, encode
from splitroute_schemas.record import PublicRecord, Record
from splitroute_schemas.releases import LaterRelease, NotKnownYet, Release, catalog
from splitroute_schemas.state import pack, unpack


def record(name, *fields):
    return msgspec.defstruct(name, fields, bases=(Record,), kw_only=True)


Item = record("Item", ("paise", int))
Tab = record("Tab", ("items", list[Item]), ("last", Item | None, None), ("state", Literal["open"], "open"))
NextItem = record("Item", ("waived_paise", int, 0), ("paise", int))
NextTab = record(
    "Tab", ("items", list[NextItem]), ("last", NextItem | None, None), ("state", Literal["open", "frozen"], "open")
)
PublicTab = msgspec.defstruct("Tab", (), bases=(NextTab, PublicRecord), kw_only=True)
Voucher = record("Voucher", ("paise", int))
Unpublished = record("Tab", ("items", list[Item]), ("secretly", int, 0))

NEXT = Release(
    "next",
    {marker_of(schema_of(each)).hex(): schema_of(each) for each in (NextTab, Voucher)},
    {"Item.waived_paise": "0"},
    ["frozen", "open"],
)
as_record_and_as_state = pytest.mark.parametrize(
    "passed_on",
    [
        lambda tab: Decoder(Tab).decode(encode(tab)),
        lambda tab: Decoder(Tab).decode(encode(PublicTab(**msgspec.structs.asdict(tab)))),
        lambda tab: unpack(pack(tab), Tab),
    ],
    ids=["private record", "public record", "state"],
)


@pytest.fixture(autouse=True)
def fetches(own_catalog):
    fetches = []
    catalog.fetch = lambda: fetches.append(1) or [NEXT]
    return fetches


@as_record_and_as_state
def test_a_new_field_that_is_not_in_use_stops_nothing(passed_on, fetches):
    for _ in range(3):
        assert passed_on(NextTab(items=[NextItem(paise=5)])) == Tab(items=[Item(paise=5)])
    assert len(fetches) == 1


@as_record_and_as_state
@pytest.mark.parametrize(
    "tab",
    [
        NextTab(items=[NextItem(paise=5), NextItem(paise=5, waived_paise=2)]),
        NextTab(items=[], last=NextItem(paise=5, waived_paise=2)),
        NextTab(items=[], state="frozen"),
    ],
    ids=["in a list", "in a union", "a new word"],
)
def test_what_would_be_lost_is_left_to_the_later_release(passed_on, tab):
    with pytest.raises(LaterRelease, match=r"waived_paise|frozen"):
        passed_on(tab)


def test_a_reader_that_decides_nothing_takes_the_part_that_it_knows():
    data = encode(NextTab(items=[NextItem(paise=5, waived_paise=2)]))
    assert Decoder(Tab, drop_unknown=True).decode(data) == Tab(items=[Item(paise=5)])


def test_a_new_kind_of_record_waits_and_one_that_no_release_has_is_unreadable(fetches):
    with pytest.raises(LaterRelease, match="no record Voucher"):
        Decoder(Tab).decode(encode(Voucher(paise=1)))
    for data in (encode(Unpublished(items=[])), encode(Unpublished(items=[])), encode(NextTab(items=[], state="x"))):
        with pytest.raises(UnreadableRecord):
            Decoder(Tab).decode(data)
    assert len(fetches) == 3


def test_a_state_is_never_cut_down_even_if_its_release_was_not_published():
    with pytest.raises(LaterRelease, match=r"Tab\.secretly"):
        unpack(pack(Unpublished(items=[])), Tab)


def test_while_kafka_is_away_nothing_is_taken_for_damaged():
    def away():
        raise NotKnownYet

    data, back, catalog.fetch = encode(NextTab(items=[])), catalog.fetch, away
    with pytest.raises(LaterRelease):
        Decoder(Tab).decode(data)
    catalog.fetch = back
    assert Decoder(Tab).decode(data) == Tab(items=[])


def test_a_release_gives_the_defaults_and_words_of_its_records(tmp_path, monkeypatch):
    monkeypatch.setattr(releases, "KEPT", tmp_path)
    monkeypatch.setattr(releases, "schemas_digest", lambda: "")
    release = releases.this_release({})
    assert (release.defaults["Item.waived_paise"], release.defaults["Tab.last"]) == ("0", "null")
    assert "frozen" in release.words
