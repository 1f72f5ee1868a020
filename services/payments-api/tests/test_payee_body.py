import hashlib
import json
from operator import attrgetter

import msgspec
import pytest

from splitroute_api.bodies.decoding import decode
from splitroute_api.bodies.payee import PAYEE, read_payee
from splitroute_api.refusal import Refusal


def read(body, kind="restaurant"):
    def reference(data):
        return hashlib.sha256(msgspec.json.encode(data)).hexdigest()

    return read_payee(kind, decode(json.dumps(body).encode(), PAYEE), reference)


@pytest.mark.parametrize(("kind", "business_type"), [("restaurant", "proprietorship"), ("driver", "individual")])
def test_the_core_body_is_enough(payee_body, kind, business_type):
    profile, details = read(payee_body, kind)

    assert (details.problem, details.approved, details.open, details.bank_last4) == ("", True, True, "7890")
    assert details.business_type == profile.business_type == business_type
    assert profile.legal_business_name == profile.contact_name == "Example Kitchen"
    assert profile.bank.account_number == "001234567890"


@pytest.mark.parametrize(
    ("path", "typed"),
    [
        *[("phone", phone) for phone in ("+91 90000 90000", "090000-90000", "919000090000", "+91 (0) 90000.90000")],
        ("phone", "\u202a+91\u00a090000\u201190000\u202c"),
        ("pan", " abcpd 1234 e"),
        ("business.pan", "abcpd1234e"),
        ("business.type", "Proprietorship "),
        ("bank.ifsc", "hdfc 0000317\n"),
        ("bank.account_number", "0012 3456-7890"),
        ("bank.beneficiary_name", " Example  Kitchen"),
        ("address.street", "12 Example\r\nRoad"),
        ("address.postal_code", "560 001"),
        ("contact_name", None),
        ("name", "Example\u00a0Kitchen"),
    ],
)
def test_another_spelling_changes_nothing(payee_body, put, path, typed):
    before = read(payee_body)
    put(payee_body, path, typed)

    assert read(payee_body) == before


@pytest.mark.parametrize(
    ("changes", "attribute", "expected"),
    [
        ({"phone": "9198765432"}, "phone", "9198765432"),
        ({"name": "Example's Café & Bar"}, "contact_name", "Examples Cafe Bar"),
        ({"name": "उदाहरण रसोई"}, "contact_name", "Example Kitchen"),
        ({"contact_name": "Front-desk"}, "contact_name", "Front desk"),
        ({"name": "EK", "business.legal_name": "EK Foods"}, "contact_name", "EK Foods"),
        ({"business.gstin": "29 abcpd1234e 1z5"}, "gstin", "29ABCPD1234E1Z5"),
        ({"pan": None, "business.pan": "ABCPD1234E"}, "pan business_pan", ("ABCPD1234E", "")),
        ({"pan": "ABCCD1234E", "business.type": "LLP"}, "pan business_pan", ("", "ABCCD1234E")),
        ({"business.pan": "ABCCD1234E", "business.type": "llp"}, "pan business_pan", ("ABCPD1234E", "ABCCD1234E")),
    ],
)
def test_the_profile_is_what_razorpay_takes(payee_body, put, changes, attribute, expected):
    for path, value in changes.items():
        put(payee_body, path, value)

    profile, details = read(payee_body)

    assert (attrgetter(*attribute.split())(profile), details.problem) == (expected, "")


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        *[(path, ..., path) for path in ("name", "email", "phone", "pan", "address", "address.city", "bank")],
        ("name", "EK", "business.legal_name"),
        ("contact_name", "रसोई", "contact_name"),
        ("email", "kitchen@example", "email"),
        *[("phone", phone, "phone") for phone in ("90000", "+65 6000 0000", "+91 90000 900", "90000900001")],
        ("pan", "ABCPD1234", "pan"),
        ("pan", "ABCCD1234E", "pan"),
        ("business.pan", "ZZZPZ9999Z", "business.pan"),
        ("business.type", "private_limited", "business.pan"),
        ("business.type", "franchise", "business.type"),
        ("business.gstin", "29ABCPD1234E", "business.gstin"),
        ("address.postal_code", "56001", "address.postal_code"),
        ("bank.ifsc", "HDFCO000317", "bank.ifsc"),
        *[("bank.account_number", n, "bank.account_number") for n in ("1234", "1" * 21, "XXXXXX7890", "1.2346E+11")],
        ("bank.beneficiary_name", None, "bank.beneficiary_name"),
    ],
)
def test_bad_details_are_a_problem_that_quotes_no_value(payee_body, put, path, value, named):
    put(payee_body, path, value)

    problem = read(payee_body)[1].problem

    assert problem.split()[0].rstrip(",") == named
    assert ";" not in problem
    assert path == "business.type" or str(value) not in problem


def test_every_problem_is_named():
    problem = read({"name": "Example Kitchen", "bank": {"account_number": "123"}})[1].problem

    assert [part.split()[0] for part in problem.split("; ")] == [
        *("email", "phone", "pan", "address"),
        *("bank.account_number", "bank.ifsc", "bank.beneficiary_name"),
    ]


def test_adopting_an_account_needs_only_a_name():
    body = {"name": "EK", "razorpay_account_id": "acc_AAAAAAAAAAAAAA", "razorpay_product_id": "acc_prd_BBBBBBBBBBBBBB"}

    details = read(body)[1]

    assert (details.problem, details.bank_ref) == ("", "")
    assert (details.adopt_account_id, details.adopt_product_id) == ("acc_AAAAAAAAAAAAAA", "acc_prd_BBBBBBBBBBBBBB")
    assert "bank.ifsc" in read(body | {"bank": {"account_number": "1234567890"}})[1].problem


def test_only_a_change_of_bank_changes_the_bank_reference(payee_body):
    first, renamed = read(payee_body)[1], read(payee_body | {"name": "Example Diner"})[1]
    payee_body["bank"]["account_number"] = "991234567890"

    assert first.profile_ref != renamed.profile_ref
    assert first.bank_ref == renamed.bank_ref != read(payee_body)[1].bank_ref


@pytest.mark.parametrize(
    ("path", "value", "says"),
    [
        ("bank.account_number", 1234567890, "leading zeros"),
        ("bank.ifsc_code", "HDFC0000317", "is not a field"),
        ("bank.ifsc", "HDFC\0", "control characters"),
        ("name", "n" * 201, "at most 200"),
        ("address", "12 Example Road", "an object"),
        ("open", 1, "true or false"),
        ("vendor_id", "a b", "1 to 64"),
        ("razorpay_account_id", "acc_../orders", "letters and digits"),
    ],
)
def test_a_wrong_shape_is_refused(payee_body, put, path, value, says):
    put(payee_body, path, value)

    with pytest.raises(Refusal) as refused:
        read(payee_body)

    assert (refused.value.status, refused.value.field) == (422, path)
    assert says in refused.value.message


def test_a_push_token_is_kept_with_the_profile_and_changes_nothing_when_absent(payee_body):
    (plain, before), (profile, after) = read(payee_body), read(payee_body | {"push_token": " device:1 "})

    assert (profile.push_token, after.bank_ref) == ("device:1", before.bank_ref)
    assert b"push_token" not in msgspec.json.encode(plain)
