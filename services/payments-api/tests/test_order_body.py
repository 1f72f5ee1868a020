import json

import msgspec
import pytest

from splitroute_api.bodies import fields
from splitroute_api.bodies.checkout import CREATE_ORDER
from splitroute_api.bodies.decoding import NO_FIELDS, NoFields, decode
from splitroute_api.bodies.order import ORDER, AmountsBody, contacts_of, terms_of
from splitroute_api.refusal import Refusal
from splitroute_common.personal import Contacts
from splitroute_schemas.commands import Amounts


def read(body):
    order = decode(json.dumps(body).encode(), ORDER)
    return terms_of("o1", order), contacts_of(order)


def test_the_body_has_every_amount_that_the_engine_knows():
    assert msgspec.structs.asdict(
        AmountsBody(food=1, handling_fee=0, tax=0, platform_discount=0)
    ) == msgspec.structs.asdict(Amounts(food=1))


@pytest.mark.parametrize(
    ("path", "value", "term", "expected"),
    [
        ("number", None, "number", "o1"),
        ("number", 1042, "number", "1042"),
        ("number", " ORD-2030-1 ", "number", "ORD-2030-1"),
        ("customer_id", 7, "customer_id", "7"),
        ("zone", 3, "zone", "3"),
        ("payment_method", " Cash_On_Delivery", "payment_method", "cash_on_delivery"),
        ("fulfilment", "TAKEAWAY", "fulfilment", "takeaway"),
        ("fulfilment", None, "fulfilment", "delivery"),
        ("expected_total_paise", 0, "expected_total_paise", 0),
        ("schedule_at", "2030-01-01T00:00:00Z", "schedule_at_ms", 1_893_456_000_000),
        ("schedule_at", "2030-01-01 05:30:00.250+05:30", "schedule_at_ms", 1_893_456_000_250),
        ("customer.wallet_refund_consent", True, "wallet_refund_consent", True),
    ],
)
def test_terms(order_body, put, path, value, term, expected):
    put(order_body, path, value)

    terms, contacts = read(order_body)

    assert getattr(terms, term) == expected
    assert contacts is None


@pytest.mark.parametrize(("typed", "kept"), [("+91 90000-90000", "9000090000"), ("+65 6000 0000", "+65 6000 0000")])
def test_contacts(order_body, typed, kept):
    assert read(order_body | {"customer": {"phone": typed}})[1] == Contacts(phone=kept)


@pytest.mark.parametrize(
    ("path", "value", "says"),
    [
        *[("amounts.food", wrong, "JSON integer") for wrong in (100.0, "100", True, None, -1, 10**8 + 1, 10**40)],
        ("amounts.food", ..., "is required"),
        ("amounts.tips", 100, "is not a field"),
        ("amounts", [], "an object"),
        ("expected_total_paise", 5.5, "JSON integer"),
        ("total", 1, "is not a field"),
        ("restaurant_id", ..., "is required"),
        ("restaurant_id", 1.0, "an integer or a string"),
        *[("customer_id", wrong, "1 to 64") for wrong in ("", "a/b", "c1\n", -1, "x" * 65)],
        ("payment_method", "card", "one of online, cash_on_delivery"),
        ("number", "a\0b", "control characters"),
        ("zone", "z" * 65, "at most 64"),
        ("schedule_at", "2030-01-01T19:30:00", "ambiguous"),
        ("schedule_at", "01/02/2030", "RFC 3339"),
        ("schedule_at", "0001-01-01T00:00:00+05:30", "years"),
        ("customer.name", "n" * 201, "at most 200"),
        ("customer.email", "a@example.com\r\nBcc: b@example.com", "control characters"),
        ("customer.wallet_refund_consent", "yes", "true or false"),
    ],
)
def test_a_refusal_names_the_field(order_body, put, path, value, says):
    put(order_body, path, value)

    with pytest.raises(Refusal) as refused:
        read(order_body)

    assert (refused.value.status, refused.value.field) == (422, path)
    assert says in refused.value.message


@pytest.mark.parametrize("decoder", [ORDER, CREATE_ORDER])
@pytest.mark.parametrize(
    "raw",
    [
        b"{",
        b"order_id=1",
        b'{"unknown": 1, ',
        b'{"order_id": NaN}',
        b'{"order_id": "\xff"}',
        b'{"order_id": "\\udc00"}',
        '{"order_id": 1}'.encode("utf-16"),
        b"[" * 60_000,
        b'{"order_id": 1, "x": ' + b"[" * 40 + b"]" * 40 + b"}",
        b'{"order_id": 1, "y": 1e999, "x": ' + b"[" * 60_000,
    ],
    ids=lambda raw: repr(raw[:30]),
)
def test_broken_json(raw, decoder):
    with pytest.raises(Refusal) as refused:
        decode(raw, decoder)

    assert (refused.value.status, refused.value.code) == (400, "INVALID_JSON")


@pytest.mark.parametrize("raw", [b"", b" \r\n", b"\xef\xbb\xbf{}"])
def test_an_empty_body_is_an_empty_object(raw):
    assert decode(raw, NO_FIELDS) == NoFields()


def test_a_reason_becomes_one_line():
    assert fields.reason(" Out of\r\nstock\n") == "Out of stock"


@pytest.mark.parametrize("reason", ["", " \n ", "x" * 256, "a\x1bb"])
def test_a_reason_is_needed_and_bounded(reason):
    with pytest.raises(Refusal) as refused:
        fields.reason(reason)

    assert refused.value.field == "reason"
