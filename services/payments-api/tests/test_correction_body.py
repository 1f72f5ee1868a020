"""Masking a payee's stored details, and merging corrections into them."""

import json

import pytest
from msgspec.structs import replace

from splitroute_api.bodies.correction import CORRECTION, masked, merged
from splitroute_api.bodies.decoding import decode
from splitroute_api.bodies.payee import PAYEE, read_payee
from splitroute_api.refusal import Refusal
from splitroute_schemas.events import PayeeAccount

COMPANY = {"legal_name": "Example Foods LLP", "type": "llp", "pan": "ABCFD5678G", "gstin": "29ABCFD5678G1Z5"}


def stored(body):
    return read_payee("restaurant", decode(json.dumps(body).encode(), PAYEE), lambda _: "")[0]


def corrected(profile, corrections, **standing):
    usual = dict.fromkeys(PayeeAccount.__struct_fields__, "") | {"kind": "restaurant", "approved": True, "open": True}
    given = decode(json.dumps(corrections).encode(), CORRECTION).given()
    return read_payee("restaurant", merged(PayeeAccount(**usual | standing), profile, given), lambda _: "")


def test_only_the_ends_of_private_values_are_shown(payee_body):
    assert masked(stored(payee_body | {"business": COMPANY})) == payee_body | {
        "email": "••••en@example.com",
        "phone": "••••0000",
        "pan": "••••234E",
        "bank": payee_body["bank"] | {"account_number": "••••7890"},
        "business": COMPANY | {"pan": "••••678G", "gstin": "••••G1Z5"},
        "contact_name": "Example Kitchen",
    }


@pytest.mark.parametrize(("typed", "shown"), [("", ""), ("a", "••••"), ("abcde", "••••de"), ("a@b.in", "••••@b.in")])
def test_a_short_value_is_never_shown_whole(payee_body, typed, shown):
    assert masked(stored(payee_body | {"email": typed}))["email"] == shown


def test_a_correction_is_tidied_as_in_a_put_and_changes_nothing_else(payee_body):
    before = stored(payee_body | {"business": COMPANY, "contact_name": "The Manager", "push_token": "device-r1"})
    corrections = {"pan": "zzzpz 9999z", "address": {"city": " Mysuru "}, "phone": None}

    after, details = corrected(before, corrections, open=False, approved=False, vendor_id="v1")

    assert after == replace(before, pan="ZZZPZ9999Z", address=replace(before.address, city="Mysuru"))
    assert (details.open, details.approved, details.vendor_id, details.problem) == (False, False, "v1", "")


def test_names_that_default_to_the_name_follow_it_and_others_stay(payee_body):
    def names(body):
        profile, _ = corrected(stored(body), {"name": "Better Kitchen"})
        return profile.legal_business_name, profile.contact_name

    assert names(payee_body) == ("Better Kitchen", "Better Kitchen")
    assert names(payee_body | {"business": COMPANY, "contact_name": "Manager"}) == ("Example Foods LLP", "Manager")


def test_an_invalid_correction_is_named_and_a_masked_one_is_refused(payee_body):
    assert corrected(stored(payee_body), {"bank": {"ifsc": "HDFC1"}})[1].problem.startswith("bank.ifsc must be")
    with pytest.raises(Refusal) as refusal:
        corrected(stored(payee_body), {"bank": {"account_number": "••••7890"}})
    assert (refusal.value.code, refusal.value.field) == ("INVALID_FIELD", "bank.account_number")


def test_an_adopted_account_stays_adopted():
    ids = {"adopt_account_id": "acc_Example0000000", "adopt_product_id": "acc_prd_Example0000000"}

    _, details = corrected(stored({"name": "Outlet"}), {"name": "Second Outlet"}, **ids)

    assert (details.adopt_account_id, details.adopt_product_id, details.problem) == (*ids.values(), "")
