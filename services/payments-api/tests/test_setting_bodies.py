import json
from decimal import Decimal

import pytest

from splitroute_api.bodies import spelling
from splitroute_api.bodies.confirmation import CONFIRMATION, gate_of
from splitroute_api.bodies.decoding import decode
from splitroute_api.bodies.slabs import SLABS, shown, slabs_of
from splitroute_api.refusal import Refusal
from splitroute_schemas.policy import Gate, Slab


def flat(start, end, **changes):
    return {"from_paise": start, "to_paise": end, "flat_paise": 500} | changes


def read_slabs(slabs):
    return slabs_of(decode(json.dumps({"slabs": slabs}).encode(), SLABS))


def read_percent(written):
    return slabs_of(decode(b'{"slabs": [{"from_paise": 0, "percent": %b }]}' % written.encode(), SLABS))[0]


def read_gate(body):
    return gate_of(decode(json.dumps(body).encode(), CONFIRMATION), now_ms=42)


@pytest.mark.parametrize(
    ("written", "rate_ppm"),
    [("2.5", 25_000), ('"2.5"', 25_000), ("0.0003", 3), ("1.0e-4", 1), ("1.150000", 11_500), ("100", 10**6), ("0", 0)],
)
def test_a_percentage_is_exact(written, rate_ppm):
    assert read_percent(written) == Slab(from_paise=0, rate_ppm=rate_ppm)


@pytest.mark.parametrize(
    "written", ["2.00001", "2.5" + "0" * 40 + "1", "-1", "100.0001", "1e99", '"NaN"', '"2,5"', '"2_5"', '""', "true"]
)
def test_a_percentage_is_never_rounded_or_guessed(written):
    with pytest.raises(Refusal) as refused:
        read_percent(written)

    assert (refused.value.status, refused.value.field) == (422, "slabs[0].percent")


@pytest.mark.parametrize(
    ("slabs", "field", "says"),
    [
        ([flat(1, None)], "slabs[0].from_paise", "must be 0"),
        ([flat(0, 100)], "slabs[0].to_paise", "must be null"),
        ([flat(0, 100), flat(101, None)], "slabs[1].from_paise", "gap after slabs[0]"),
        ([flat(99, None), flat(0, 100)], "slabs[0].from_paise", "overlaps slabs[1]"),
        ([flat(0, None), flat(100, None)], "slabs[0].to_paise", "overlaps slabs[1]"),
        ([flat(0, 0), flat(0, None)], "slabs[0].to_paise", "more than from_paise"),
        ([flat(0, None, percent=1)], "slabs[0]", "either"),
        ([flat(0, None, flat_paise=None)], "slabs[0]", "either"),
        ([flat(0, None, flat_paise=5.5)], "slabs[0].flat_paise", "JSON integer"),
        ([flat(0, None, flat_paise=10**8 + 1)], "slabs[0].flat_paise", "at most"),
        ([flat(0, 100), {"flat_paise": 1}], "slabs[1].from_paise", "is required"),
        ([flat(0, None, rate=1)], "slabs[0].rate", "is not a field"),
        ([flat(n, n + 1) for n in range(101)], "slabs", "at most 100"),
        (None, "slabs", "a list"),
    ],
)
def test_a_broken_table_is_refused_by_slab(slabs, field, says):
    with pytest.raises(Refusal) as refused:
        read_slabs(slabs)

    assert (refused.value.status, refused.value.field) == (422, field)
    assert says in refused.value.message


def test_slabs_are_shown_in_rising_order():
    top = {"from_paise": 100, "to_paise": None, "flat_paise": None, "percent": "2.5"}

    assert shown(read_slabs([top, flat(0, 100)])) == [flat(0, 100, percent=None), top | {"percent": Decimal("2.5")}]


@pytest.mark.parametrize("typed", ["South Delhi", " SOUTH  DELHI", "south\u00a0delhi", "SouthDelhi"])
def test_a_zone_has_one_spelling(typed):
    assert spelling.zone(typed) == "southdelhi"


@pytest.mark.parametrize(
    ("typed", "gate"),
    [
        (None, Gate(enabled=False)),
        (" Now", Gate(from_ms=42)),
        ("2030-01-01 00:00:00", Gate(from_ms=1_893_456_000_000)),
        ("2030-01-01T05:30:00+05:30", Gate(from_ms=1_893_456_000_000)),
        ("1970-01-01T00:00:00.000Z", Gate()),
    ],
)
def test_the_switch(typed, gate):
    assert read_gate({"feature_enabled_from": typed}) == gate


@pytest.mark.parametrize("typed", [..., "", "soon", False, 0, "0001-01-01T00:00:00+05:30", "2030-02-30 00:00:00"])
def test_only_null_turns_the_switch_off(typed):
    with pytest.raises(Refusal) as refused:
        read_gate({} if typed is ... else {"feature_enabled_from": typed})

    assert (refused.value.status, refused.value.field) == (422, "feature_enabled_from")
