"""A payee's balance, and paying it out."""

import pytest

from rules.marketplace import DRIVER, PAY_OUT, RESTAURANT, TRANSFER, refused
from splitroute_schemas.messages import Accrual

DELIVERED = "pay accept assign deliver"


@pytest.fixture
def restaurant(marketplace):
    """It is owed ₹100, the part of an order that the customer's wallet paid."""
    marketplace.play(DELIVERED, wallet=10_000)
    return marketplace.restaurant


def test_a_direct_transfer_pays_the_balance_and_its_fee_is_booked(restaurant):
    restaurant.pay_out()

    assert (restaurant.balance, restaurant.payouts_at_gateway()) == (0, [(10_000, "processed")])
    assert restaurant.books() == {f"payables {RESTAURANT}": 10_000, "gateway_balance": -10_029, "gateway_fees": 29}


def test_no_more_is_paid_than_was_approved(restaurant):
    restaurant.pay_out(amount_paise=4000)

    assert (restaurant.balance, restaurant.payouts_at_gateway()) == (6000, [(4000, "processed")])


def test_two_runs_at_once_pay_once(marketplace, restaurant):
    replies = marketplace.at_once(*(restaurant.paying_out(run, 10_000) for run in ("run1", "run2")))

    assert sorted(reply.code for reply in replies) == ["", "NOTHING_TO_PAY"]
    assert restaurant.payouts_at_gateway() == [(10_000, "processed")]


def test_a_run_that_starts_again_pays_nobody_again(marketplace, restaurant):
    restaurant.pay_out()
    marketplace.play(DELIVERED, wallet=10_000)
    restaurant.pay_out()

    assert (restaurant.balance, len(restaurant.payouts_at_gateway())) == (10_000, 1)


def test_a_run_too_old_to_be_remembered_is_refused(marketplace, restaurant):
    first_ms = marketplace.clock.now_ms
    for number in range(45):
        restaurant.pay_out(f"run{number}", 100)

    with refused("REQUEST_TOO_OLD"):
        restaurant.pay_out("run0", 100, run_ms=first_ms)


@pytest.mark.parametrize("kind", ["lose_reply", "unavailable", "hang"])
def test_a_payout_with_no_answer_is_sent_again_under_the_same_key(marketplace, restaurant, kind):
    marketplace.switch(webhook_drop_rate=1)
    marketplace.fail(PAY_OUT, kind, times=1)
    restaurant.pay_out()
    marketplace.wait(minutes=5)

    assert (restaurant.payouts_at_gateway(), restaurant.count("payout_paid")) == ([(10_000, "processed")], 1)
    assert len({request.headers["X-Transfer-Idempotency"] for request in marketplace.writes("/v1/transfers")}) == 1


@pytest.mark.parametrize(
    ("kind", "balance", "alerts"), [("lose_reply", 0, []), ("unavailable", 10_000, ["payout_failed"])]
)
def test_a_refused_repeat_fails_a_payout_only_if_no_earlier_try_is_found(
    marketplace, restaurant, kind, balance, alerts
):
    marketplace.switch(webhook_drop_rate=1)
    marketplace.fail(PAY_OUT, kind, times=1)
    restaurant.pay_out()
    marketplace.switch(direct_transfers=False)
    marketplace.wait(hours=3)

    assert (restaurant.balance, restaurant.alerts()) == (balance, alerts)
    assert sum(paise for paise, _ in restaurant.payouts_at_gateway()) == 10_000 - balance


def test_a_payout_stays_in_transit_while_an_earlier_try_cannot_be_looked_for(marketplace, restaurant):
    marketplace.switch(webhook_drop_rate=1)
    marketplace.fail(PAY_OUT, "lose_reply", times=1)
    restaurant.pay_out()
    marketplace.switch(direct_transfers=False)
    marketplace.fail("GET /v1/transfers", "refuse", times=1000)
    marketplace.wait(hours=3)

    assert (restaurant.balance, restaurant.alerts()) == (0, ["gateway_call_failing"])


def test_a_payout_in_doubt_is_not_given_back_because_the_payee_is_frozen(marketplace, restaurant):
    marketplace.switch(webhook_drop_rate=1)
    marketplace.fail(PAY_OUT, "lose_reply", times=1)
    restaurant.pay_out()
    restaurant.freeze()
    marketplace.wait(hours=3)
    assert restaurant.balance == 0

    restaurant.freeze(False)
    marketplace.wait(hours=2)
    assert (restaurant.balance, restaurant.count("payout_paid"), restaurant.alerts()) == (0, 1, [])


@pytest.mark.parametrize("switch", [{"direct_transfers": False}, {"direct_transfer_outcome": "fail_later"}])
def test_a_failed_payout_returns_to_the_balance(marketplace, restaurant, switch):
    marketplace.switch(**switch)
    restaurant.pay_out()

    assert (restaurant.balance, restaurant.books(), restaurant.alerts()) == (10_000, {}, ["payout_failed"])


def test_a_bank_file_is_in_transit_until_it_is_confirmed(marketplace, restaurant):
    restaurant.pay_out(method="bank_file")
    assert (restaurant.balance, restaurant.books()[f"payouts_in_transit {RESTAURANT}"]) == (0, -10_000)
    with refused("PAYOUT_MISMATCH"):
        restaurant.confirm_payout(1000, utr="UTR1")

    for _ in range(2):
        restaurant.confirm_payout(10_000, utr="UTR1")
    assert (restaurant.books()["bank"], marketplace.calls(PAY_OUT)) == (-10_000, 0)


def test_a_payout_that_the_bank_returns_is_owed_again_whatever_old_file_is_loaded(restaurant):
    restaurant.pay_out(method="bank_file")
    restaurant.confirm_payout(10_000, utr="UTR1")
    for _ in range(2):
        restaurant.confirm_payout(10_000, utr="UTR1", error="account closed")
        with refused("PAYOUT_MISMATCH"):
            restaurant.confirm_payout(10_000, utr="UTR1")

    assert (restaurant.balance, restaurant.books(), restaurant.alerts()) == (10_000, {}, ["payout_returned"])


def test_the_rejection_of_a_file_sent_twice_does_not_undo_its_payment(restaurant):
    restaurant.pay_out(method="bank_file")
    restaurant.confirm_payout(10_000, utr="UTR1")

    with refused("PAYOUT_MISMATCH"):
        restaurant.confirm_payout(10_000, error="duplicate")
    assert restaurant.balance == 0


def test_a_bank_file_never_holds_a_bank_that_was_not_approved(restaurant):
    restaurant.put("000987654321", requested_by="a1")
    with refused("PAYEE_NOT_PAYABLE"):
        restaurant.pay_out(method="bank_file")

    restaurant.decide_bank_change("a2", "4321", approve=False)
    restaurant.pay_out(method="bank_file")
    assert restaurant.position()["payouts"][0]["bank_profile_ref"] == f"{RESTAURANT} 000123456789"


def test_details_that_name_no_bank_leave_the_approved_one_in_the_bank_file(restaurant):
    restaurant.put("000987654321", requested_by="a1").decide_bank_change("a2", "4321", approve=False)
    restaurant.put("000987654321", bank_ref="", bank_last4="", name="Corrected")
    restaurant.pay_out(method="bank_file")

    assert restaurant.position()["payouts"][0]["bank_profile_ref"] == f"{RESTAURANT} 000123456789"


def test_a_line_is_held_once_its_bank_is_being_changed_or_has_been(marketplace, restaurant):
    restaurant.pay_out(method="bank_file")
    held = [restaurant.position()["payouts"][0]["held"]]
    restaurant.put("000987654321", requested_by="a1")
    held.append(restaurant.position()["payouts"][0]["held"])
    restaurant.decide_bank_change("a2", "4321")
    marketplace.wait(days=2)

    assert [*held, restaurant.position()["payouts"][0]["held"]] == [False, True, True]


def test_a_share_that_may_yet_be_transferred_is_owed_but_not_paid_out(marketplace):
    marketplace.fail(TRANSFER, "fail_later", times=1)
    order = marketplace.play(DELIVERED)
    with refused("NOTHING_TO_PAY"):
        marketplace.driver.pay_out()
    assert marketplace.driver.balance == 5000

    marketplace.wait(hours=1)
    assert (order.kept()[DRIVER], marketplace.driver.balance) == (5000, 0)


def test_a_frozen_payee_earns_but_gets_nothing_until_it_is_thawed(marketplace, restaurant):
    restaurant.freeze()
    order = marketplace.play(DELIVERED)
    with refused("PAYEE_FROZEN"):
        restaurant.pay_out()
    assert order.transfer_states() == "on_hold released"

    restaurant.freeze(False)
    marketplace.wait(hours=1)
    assert order.transfer_states() == "released released"


def test_cash_that_a_driver_holds_is_on_its_balance_until_it_is_deposited(marketplace):
    marketplace.play("accept assign deliver", payment_method="cash_on_delivery")
    assert (marketplace.driver.balance, marketplace.driver.position()["cash_held_paise"]) == (-50_000, 50_000)

    marketplace.driver.adjust(51_000, "cash_deposit")
    assert (marketplace.driver.balance, marketplace.driver.position()["cash_held_paise"]) == (1000, 0)


def test_a_debt_is_taken_from_later_earnings_and_no_more_than_the_debt(marketplace):
    marketplace.driver.adjust(-7000)
    orders = [marketplace.play("pay accept assign pick_up") for _ in range(3)]
    for order in orders:
        order.deliver()
    marketplace.wait(minutes=1)

    assert [order.kept()[DRIVER] for order in orders] == [0, 3000, 5000]
    assert (marketplace.driver.balance, marketplace.driver.account.in_debt) == (0, False)
    assert {order.status for order in orders} == {("delivered", "paid")}


def test_a_refund_after_a_recovery_comes_out_of_what_is_left_of_the_transfer(marketplace):
    marketplace.restaurant.adjust(-10_000)
    order = marketplace.play(DELIVERED)
    marketplace.wait(minutes=1)
    order.refund(8000, "restaurant")

    assert (order.kept()[RESTAURANT], marketplace.restaurant.balance) == (27_500, 0)


def test_a_change_of_cart_does_not_forget_the_drivers_debt(marketplace):
    marketplace.driver.adjust(-3000)
    order = marketplace.play("assign").change(food=40_000).play("pay accept deliver")

    assert (order.kept()[DRIVER], marketplace.driver.balance) == (2000, 0)


def test_a_setting_leaves_transfers_whole(marketplace):
    marketplace.restaurant.adjust(-7000)

    assert marketplace.play(DELIVERED, recovers_debts=False).kept()[RESTAURANT] == 45_500
    assert marketplace.play(DELIVERED).kept()[RESTAURANT] == 38_500


def test_a_replay_tells_the_payee_again_and_is_not_believed(marketplace):
    marketplace.world.engine.checkpoint()
    marketplace.play(DELIVERED, wallet=10_000)
    marketplace.world.engine.crash(1000)
    marketplace.wait(seconds=5)

    accruals = [what for _, _, _, what in marketplace.world.story if isinstance(what, Accrual)]
    assert (len(accruals), marketplace.restaurant.balance) == (3, 10_000)


def test_an_opening_balance_is_booked_once(marketplace):
    driver = marketplace.driver
    driver.adjust(12_000, "opening_balance")
    driver.adjust(12_000, "opening_balance", idempotency_key="the file, loaded again")

    with refused("OPENING_BALANCE_EXISTS"):
        driver.adjust(13_000, "opening_balance")
    assert (driver.balance, driver.books()["opening_balances"]) == (12_000, 12_000)


def test_an_adjustment_needs_a_second_person_and_a_key_of_its_own(marketplace):
    marketplace.driver.adjust(500, idempotency_key="k")

    with refused("SECOND_PERSON_NEEDED"):
        marketplace.driver.adjust(500, approved_by="A1")
    with refused("IDEMPOTENCY_KEY_REUSED"):
        marketplace.driver.adjust(600, idempotency_key="k")
