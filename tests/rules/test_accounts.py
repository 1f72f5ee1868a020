"""Each payee's linked account at Razorpay."""

import pytest

from rules.marketplace import DRIVER, RESTAURANT, refused
from simulation.clock import DAY
from splitroute_schemas import commands

CREATE_ACCOUNT = "POST /v2/accounts"
STEPS = (
    CREATE_ACCOUNT,
    "POST /v2/accounts/{id}/stakeholders",
    "POST /v2/accounts/{id}/products",
    "PATCH /v2/accounts/{id}/products/{id}",
)


@pytest.fixture
def newcomer(marketplace):
    return marketplace.payee("drivers/d3")


def test_an_account_is_opened_from_the_details_that_the_platform_holds(marketplace):
    restaurant, driver = marketplace.restaurant.at_gateway(), marketplace.driver.at_gateway()
    account = marketplace.driver.account

    assert (restaurant["business_type"], driver["business_type"]) == ("proprietorship", "individual")
    assert driver["settlements"]["account_number"] == "000123456789"
    assert (account.status, account.kyc_status, account.banking_status) == ("active", "activated", "active")
    assert (account.razorpay_account_id, account.bank_last4) == (driver["id"], "6789")


def test_the_platform_is_answered_without_waiting_for_razorpay(marketplace, newcomer):
    marketplace.fail("*", "unavailable", rate=1)

    assert newcomer.put().account.status == "pending"


def test_onboarding_starts_when_the_payee_is_approved(marketplace, newcomer):
    assert (newcomer.put(approved=False).account.status, marketplace.calls()) == ("unlinked", 0)

    assert newcomer.put().account.status == "active"


def test_bad_details_ask_for_action_and_are_never_sent(marketplace, newcomer):
    newcomer.put(problem="bank.ifsc is not an IFSC")
    marketplace.wait(hours=20)

    assert (newcomer.account.status, newcomer.account.last_error) == ("action_required", "bank.ifsc is not an IFSC")
    assert (newcomer.alerts(), marketplace.calls()) == (["account_action_required"], 0)
    assert newcomer.put().account.status == "active"


def test_razorpays_refusal_rejects_the_account_until_somebody_retries(marketplace, newcomer):
    marketplace.fail(CREATE_ACCOUNT, "refuse", description="The business name is not allowed.")
    newcomer.put()
    marketplace.wait(days=2)

    assert (newcomer.account.status, newcomer.account.last_error) == ("rejected", "The business name is not allowed.")
    assert (newcomer.alerts(), marketplace.calls(CREATE_ACCOUNT)) == (["account_rejected"], 1)

    newcomer.ask(commands.RetryOnboarding)
    assert newcomer.account.status == "active"


@pytest.mark.parametrize("webhooks", [True, False])
def test_an_account_is_pending_until_kyc_passes_as_told_by_webhook_or_by_polling(marketplace, newcomer, webhooks):
    marketplace.switch(activation_delay_s=600, webhooks_enabled=webhooks)
    newcomer.put()
    marketplace.wait(minutes=9)
    assert (newcomer.account.status, newcomer.account.kyc_status) == ("pending", "under_review")

    marketplace.wait(minutes=1 if webhooks else 15)
    assert newcomer.account.status == "active"


def test_a_failed_bank_check_asks_for_action(marketplace, newcomer):
    marketplace.switch(bank_check_passes=False)
    account = newcomer.put().account

    assert (account.status, account.banking_status) == ("action_required", "failed")


def test_a_new_account_waits_out_razorpays_cooling_period(marketplace, newcomer):
    newcomer.put(cooling_ms=DAY)
    marketplace.wait(hours=23.9)
    assert (newcomer.account.status, newcomer.account.kyc_status) == ("pending", "activated")

    marketplace.wait(hours=0.1)
    assert newcomer.account.status == "active"


def test_an_account_that_is_pending_for_three_days_raises_one_alert(marketplace, newcomer):
    marketplace.switch(activation_delay_s=6 * 86_400)
    newcomer.put()
    marketplace.wait(days=2.9)
    assert newcomer.alerts() == []

    marketplace.wait(days=2)
    assert newcomer.alerts() == ["account_stalled"]


def test_an_outage_leaves_the_account_pending_with_an_alert_and_it_resumes_unaided(marketplace, newcomer):
    marketplace.fail(CREATE_ACCOUNT, "unavailable", rate=1)
    newcomer.put()
    marketplace.wait(minutes=10)
    assert (newcomer.account.status, newcomer.alerts()) == ("pending", ["gateway_call_failing"])
    assert "503" in newcomer.account.last_error

    marketplace.mend()
    marketplace.wait(minutes=6)
    assert newcomer.account.status == "active"


@pytest.mark.parametrize("step", STEPS)
def test_interrupted_and_repeated_onboarding_gives_one_account(marketplace, newcomer, step):
    marketplace.fail(step, "lose_reply")
    newcomer.put().put()
    marketplace.wait(minutes=2)

    assert (newcomer.account.status, newcomer.account.razorpay_account_id) == ("active", newcomer.at_gateway()["id"])
    assert len(marketplace.records()["accounts"]) == 4


def test_another_payees_account_is_never_taken_for_having_the_same_email(marketplace, newcomer):
    newcomer.put(profile_ref=marketplace.platform.details(DRIVER).profile_ref)

    assert (newcomer.account.status, newcomer.account.razorpay_account_id) == ("rejected", "")


def test_a_suspension_is_noticed_within_a_day_even_without_a_webhook(marketplace):
    marketplace.driver.becomes("suspended", webhook=False)
    marketplace.wait(days=1)

    assert (marketplace.driver.account.status, marketplace.driver.alerts()) == ("rejected", ["account_rejected"])


def test_a_driver_without_an_active_account_cannot_be_assigned(marketplace):
    order = marketplace.play("pay accept")
    marketplace.driver.becomes("needs_clarification")

    with refused("bank_details_required") as refusal:
        order.assign()
    assert "bank details in the app" in refusal.value.reply.message
    assert order.view["driver_id"] is None


def test_a_new_bank_reaches_razorpay_only_once_a_second_person_approves(marketplace):
    restaurant = marketplace.restaurant.put("000987654321", requested_by="a1")
    with refused("SECOND_PERSON_NEEDED"):
        restaurant.decide_bank_change("A1", "4321")
    with refused("NO_BANK_CHANGE"):
        restaurant.decide_bank_change("a2", "1111")
    assert restaurant.alerts() == ["bank_change_requested"]
    assert restaurant.at_gateway()["settlements"]["account_number"] == "000123456789"

    restaurant.decide_bank_change("a2", "4321")
    assert restaurant.at_gateway()["settlements"]["account_number"] == "000987654321"


def test_releases_wait_from_the_request_for_a_new_bank_until_a_day_after_its_approval(marketplace):
    order = marketplace.play("pay accept assign")
    marketplace.restaurant.put("000987654321")
    order.deliver()
    marketplace.wait(hours=2)
    marketplace.restaurant.decide_bank_change("a2", "4321")
    marketplace.wait(hours=23.9)
    assert order.transfers() == [(RESTAURANT, 45_500, "on_hold"), (DRIVER, 5000, "released")]

    marketplace.wait(hours=1.2)
    assert (order.transfer_states(), order.alerts()) == ("released released", [])


def test_a_bank_that_razorpay_will_not_change_raises_an_alert_and_stays_as_it_was(marketplace):
    marketplace.switch(active_bank_editable=False)
    restaurant = marketplace.restaurant.put("000987654321")
    restaurant.decide_bank_change("a2", "4321")

    assert (restaurant.alerts()[-1], restaurant.account.bank_last4) == ("bank_change_refused", "6789")


def test_a_declined_change_keeps_the_old_bank_and_ends_the_wait(marketplace):
    restaurant = marketplace.restaurant.put("000987654321")
    restaurant.decide_bank_change("a2", "4321", approve=False)

    assert (restaurant.account.bank_last4, restaurant.account.bank_change) == ("6789", "")
    assert marketplace.play("pay accept pick_up").transfer_states() == "released"


def test_declining_a_second_change_does_not_shorten_the_wait_after_the_first(marketplace):
    order = marketplace.play("pay accept")
    restaurant = marketplace.restaurant.put("000987654321")
    restaurant.decide_bank_change("a2", "4321")
    restaurant.put("000555550000")
    restaurant.decide_bank_change("a2", "0000", approve=False)
    order.pick_up()
    marketplace.wait(hours=23)
    assert order.transfer_states() == "on_hold"

    marketplace.wait(hours=2.1)
    assert order.transfer_states() == "released"
