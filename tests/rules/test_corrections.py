"""Correcting the details of an account that Razorpay has queried or refused."""

import json

import pytest
from msgspec.structs import replace

from splitroute_common.personal import Address
from splitroute_schemas import commands

ACCOUNT = "PATCH /v2/accounts/{id}"
STAKEHOLDER = "PATCH /v2/accounts/{id}/stakeholders/{id}"
BANK = "PATCH /v2/accounts/{id}/products/{id}"
FIRST_PAN, RIGHT_PAN = "AAAPA0000A", "BBBPB1111B"


def correct(payee, account_number="000123456789", **fields):
    platform = payee.marketplace.platform
    reference = f"{platform.details(payee.key, account_number).profile_ref} {fields}"
    platform.profiles[reference] = replace(platform.profiles[f"{payee.key} {account_number}"], **fields)
    return payee.put(account_number, profile_ref=reference)


def object_to(payee, field):
    payee.marketplace.gateway.do("object_to", f"{payee.key.replace('/', '.')}@example.com", field)
    payee.marketplace.wait(seconds=3)
    return payee


def pan_at_gateway(payee):
    return payee.at_gateway()["stakeholders"][0]["kyc"]["pan"]


@pytest.fixture
def queried(marketplace):
    """A new driver, whose PAN Razorpay does not accept."""
    return object_to(marketplace.payee("drivers/d3"), "kyc.pan").put()


@pytest.mark.parametrize("key", ["drivers/d3", "drivers/d1"], ids=["new", "once active"])
@pytest.mark.parametrize(
    ("field", "fix"),
    [
        ("kyc.pan", {"pan": RIGHT_PAN}),
        ("name", {"contact_name": "Another Name"}),
        ("legal_business_name", {"legal_business_name": "Another Name"}),
        ("phone", {"phone": "9000000001"}),
        ("legal_info.gst", {"gstin": "29AAAPA0000A1Z5"}),
        (
            "profile.addresses.registered",
            {"address": Address(street="2 Other Road", city="Mysuru", state="Karnataka", postal_code="570001")},
        ),
    ],
)
def test_a_queried_account_becomes_active_once_the_named_field_is_corrected(marketplace, key, field, fix):
    payee = object_to(marketplace.payee(key), field).put()
    payee.ask(commands.RetryOnboarding)
    assert (payee.account.status, payee.account.last_error) == ("action_required", f"{field}: needs_clarification")

    assert correct(payee, **fix).account.status == "active"


def test_only_what_differs_is_sent_and_never_the_email_or_business_type(marketplace, queried):
    marketplace.switch(account_echo_differs=True)
    marketplace.requests.clear()
    correct(queried, pan=RIGHT_PAN, email="other@example.com", business_type="proprietorship")

    assert [json.loads(request.body) for request in marketplace.writes("")] == [{"kyc": {"pan": RIGHT_PAN}}]


def test_a_correction_that_misses_the_point_asks_for_action_again(queried):
    correct(queried, legal_business_name="Another Name")

    assert (queried.account.status, queried.alerts()) == ("action_required", ["account_action_required"] * 2)
    assert queried.at_gateway()["legal_business_name"] == "Another Name"


@pytest.mark.parametrize("route", [ACCOUNT, STAKEHOLDER])
@pytest.mark.parametrize("review_s", [0.2, 600])
def test_a_correction_whose_answer_is_lost_or_that_is_repeated_is_made_once(marketplace, queried, route, review_s):
    marketplace.switch(activation_delay_s=review_s)
    marketplace.fail(route, "lose_reply")
    for _ in range(2):
        correct(queried, pan=RIGHT_PAN, legal_business_name="Another Name")
    marketplace.wait(minutes=15)

    assert (queried.account.status, queried.alerts()) == ("active", ["account_action_required"])
    assert (marketplace.calls(ACCOUNT), marketplace.calls(STAKEHOLDER)) == (1, 1)


def test_going_back_to_earlier_details_undoes_a_correction_whose_answer_was_lost(marketplace, queried):
    marketplace.fail(ACCOUNT, "lose_reply")
    correct(queried, legal_business_name="A Mistake")
    assert queried.at_gateway()["legal_business_name"] == "A Mistake"

    assert queried.put().at_gateway()["legal_business_name"] == "Example Payee"


def test_going_back_to_an_earlier_bank_undoes_one_whose_answer_was_lost(marketplace, queried):
    marketplace.fail(BANK, "lose_reply")
    assert queried.put("000987654321").at_gateway()["settlements"]["account_number"] == "000987654321"

    assert queried.put().at_gateway()["settlements"]["account_number"] == "000123456789"


def test_a_refused_correction_rejects_the_account_until_it_is_corrected_again(marketplace, queried):
    correct(queried, pan="AAACA0000A")
    marketplace.wait(days=1)
    assert (queried.account.status, queried.account.last_error) == ("rejected", "The pan field is invalid.")
    assert marketplace.calls(STAKEHOLDER) == 1

    assert correct(queried, pan=RIGHT_PAN).account.status == "active"


def test_an_account_rejected_half_way_gets_every_corrected_field(marketplace):
    payee = correct(marketplace.payee("drivers/d3"), pan="AAACA0000A")
    assert payee.account.status == "rejected"

    correct(payee, pan=RIGHT_PAN, legal_business_name="Another Name")
    assert (payee.account.status, payee.at_gateway()["legal_business_name"]) == ("active", "Another Name")


def test_a_correction_made_during_a_review_waits_for_its_end(marketplace):
    marketplace.switch(activation_delay_s=600)
    payee = correct(object_to(marketplace.payee("drivers/d3"), "kyc.pan").put(), pan=RIGHT_PAN)
    assert (payee.account.status, pan_at_gateway(payee)) == ("pending", FIRST_PAN)

    marketplace.wait(minutes=21)
    assert (payee.account.status, pan_at_gateway(payee), payee.alerts()) == ("active", RIGHT_PAN, [])


@pytest.mark.parametrize("status", ["under_review", "activated"])
def test_a_review_that_we_had_not_heard_of_does_not_reject_the_account(marketplace, queried, status):
    queried.becomes(status, webhook=False)

    assert correct(queried, pan=RIGHT_PAN).account.status == ("active" if status == "activated" else "pending")


def test_a_bank_corrected_with_the_pan_follows_when_the_review_has_ended(marketplace, queried):
    marketplace.switch(activation_delay_s=600)
    correct(queried, "000987654321", pan=RIGHT_PAN)
    marketplace.wait(minutes=21)

    assert (queried.account.status, queried.alerts()) == ("active", ["account_action_required"])
    assert queried.at_gateway()["settlements"]["account_number"] == "000987654321"


def test_a_correction_carries_no_new_bank_past_the_second_person(marketplace):
    driver = correct(object_to(marketplace.driver, "kyc.pan"), "000987654321", pan=RIGHT_PAN)

    assert (pan_at_gateway(driver), driver.account.bank_change) == (RIGHT_PAN, "requested")
    assert driver.at_gateway()["settlements"]["account_number"] == "000123456789"


def test_an_account_that_is_in_order_is_not_sent_back_for_review(marketplace):
    assert (correct(marketplace.driver, pan=RIGHT_PAN).account.status, marketplace.calls()) == ("active", 0)


def test_invalid_details_are_named_and_not_sent_as_a_correction(marketplace):
    driver = object_to(marketplace.driver, "kyc.pan").put(profile_ref="other", problem="pan is missing")

    assert (driver.account.last_error, marketplace.writes("")) == ("pan is missing", [])
