"""Refunds of part of an order, before or after delivery, and who bears them."""

import pytest

from rules.marketplace import DRIVER, REFUND, RESTAURANT, REVERSE, refused

# ₹500: the restaurant earns 36,000, the driver 6,000 and the platform 8,000.
ORDER = {"food": 36_000, "delivery": 6000, "handling_fee": 8000}
DELIVERED = "pay accept assign deliver"


@pytest.mark.parametrize("steps", ["pay accept assign", "pay accept assign pick_up", DELIVERED])
@pytest.mark.parametrize(
    ("borne_by", "restaurant", "driver", "platform"),
    [("platform", 36_000, 6000, 10_000), ("restaurant", 26_000, 6000, 0), ("pro_rata", 28_800, 4800, 1600)],
)
def test_the_bearers_part_comes_out_of_its_transfer(marketplace, steps, borne_by, restaurant, driver, platform):
    order = marketplace.play(steps, ORDER)
    order.refund(10_000, borne_by)
    order.play("deliver")
    marketplace.wait(minutes=1)

    assert order.refunds() == [(10_000, "processed")]
    assert order.kept() == {RESTAURANT: restaurant, DRIVER: driver}
    assert order.transfer_states() == "released released"
    assert order.books().get("refund_costs", 0) == platform
    assert (order.owed(), order.books().get("customer_funds"), order.alerts()) == ({}, None, [])
    assert order.status == ("delivered", "paid")


def test_what_cannot_be_reversed_stays_visible_as_owed(marketplace):
    order = marketplace.play(DELIVERED, ORDER)
    marketplace.restaurant.drain()
    order.refund(10_000, "pro_rata")

    assert order.refunds() == [(10_000, "processed")]
    assert order.kept() == {RESTAURANT: 36_000, DRIVER: 4800}
    assert (order.owed(), marketplace.restaurant.balance) == ({RESTAURANT: -7200}, -7200)
    assert order.view["shares"][0]["payable_paise"] == -7200


def test_a_debt_that_later_earnings_have_repaid_is_not_reversed_as_well(marketplace):
    order, restaurant = marketplace.play(DELIVERED, ORDER), marketplace.restaurant
    restaurant.drain()
    order.refund(20_000, "restaurant")
    restaurant.drain(10_000_000)
    later = marketplace.play(DELIVERED, ORDER)
    marketplace.wait(minutes=1)
    order.refund(100, "restaurant")
    marketplace.wait(minutes=1)

    assert (order.kept()[RESTAURANT], later.kept()[RESTAURANT], restaurant.balance) == (35_900, 16_000, 0)


def test_a_debt_is_recovered_in_full_from_a_transfer_whose_own_reversal_was_refused(marketplace):
    restaurant = marketplace.restaurant
    restaurant.adjust(-20_000)
    order = marketplace.play("pay accept assign", ORDER)
    marketplace.fail(REVERSE, "refuse", times=1)
    order.refund(10_000, "restaurant")
    marketplace.wait(minutes=1)
    order.deliver()
    marketplace.wait(minutes=1)

    assert [event.amount_paise for event in order.events("debt_recovery_begun")] == [20_000]
    assert (order.kept()[RESTAURANT], restaurant.balance) == (36_000 - 20_000, -10_000)


@pytest.mark.parametrize(("refunded", "kept", "balance"), [(8000, 18_000, 0), (30_000, 0, -4000)])
def test_a_refund_comes_out_of_the_transfer_before_a_payable_that_has_been_paid(marketplace, refunded, kept, balance):
    order = marketplace.play(DELIVERED, ORDER, wallet=10_000)
    marketplace.restaurant.pay_out()
    order.refund(refunded, "restaurant")
    marketplace.wait(minutes=1)

    assert (order.kept()[RESTAURANT], marketplace.restaurant.balance) == (kept, balance)


def test_the_odd_paisa_goes_the_same_way_every_time(marketplace):
    order = marketplace.play(DELIVERED, ORDER)
    order.refund(1999, "pro_rata")

    (part,) = order.view["partial_refunds"]
    assert (part["restaurant_paise"], part["driver_paise"], part["platform_paise"]) == (1439, 240, 320)


def test_refunding_everything_pro_rata_in_odd_steps_leaves_nobody_a_paisa(marketplace):
    order = marketplace.play(DELIVERED, ORDER)
    for amount in (1999, 3333, 17_777, 26_891):
        order.refund(amount, "pro_rata")
    marketplace.wait(minutes=1)

    assert order.kept() == {RESTAURANT: 0, DRIVER: 0}
    assert (order.owed(), order.books()["refund_costs"], order.view["refundable_paise"]) == ({}, 8000, 0)


def test_a_share_under_one_rupee_is_a_debt_until_there_is_enough_to_reverse(marketplace):
    order = marketplace.play(DELIVERED, ORDER)
    order.refund(500, "pro_rata")
    assert (order.kept()[DRIVER], order.owed()) == (6000, {DRIVER: -60})

    order.refund(500, "pro_rata")
    marketplace.wait(minutes=1)
    assert (order.kept()[DRIVER], order.owed()) == (5880, {})


def test_a_payee_can_bear_more_than_it_earned(marketplace):
    order = marketplace.play(DELIVERED, ORDER)
    order.refund(50_000, "driver")

    assert (order.kept()[DRIVER], marketplace.driver.balance) == (0, -44_000)


def test_a_repeat_adds_nothing_and_another_key_adds_another_refund(marketplace):
    order = marketplace.play(DELIVERED, ORDER)
    marketplace.fail(REFUND, "lose_reply", times=1)
    order.refund(5000, key="first")
    marketplace.world.refund_agent.crash(2000)
    order.refund(5000, key="first")
    order.refund(5000, key="second")
    marketplace.wait(minutes=2)

    assert order.refunds() == [(5000, "processed"), (5000, "processed")]
    with refused("IDEMPOTENCY_KEY_REUSED"):
        order.refund(5001, key="first")


@pytest.mark.parametrize("kind", ["lose_reply", "unavailable"])
def test_a_partial_reversal_with_no_answer_is_made_exactly_once(marketplace, kind):
    order = marketplace.play(DELIVERED, ORDER)
    marketplace.fail(REVERSE, kind, times=1)
    order.refund(10_000, "restaurant")
    marketplace.wait(minutes=5)

    assert (order.kept()[RESTAURANT], order.owed()) == (26_000, {})


def test_a_refused_refund_is_retried_with_no_second_reversal(marketplace):
    order = marketplace.play(DELIVERED, ORDER)
    marketplace.fail(REFUND, "refuse", times=1)
    order.refund(10_000, "pro_rata")
    assert (order.alerts(), order.count("refund_processed")) == (["refund_failed"], 0)
    with refused("REFUND_FAILED"):
        order.refund(100)

    order.retry_refund()
    assert (order.refunds(), marketplace.calls(REVERSE)) == ([(10_000, "processed")], 2)


def test_a_failed_refund_made_good_in_the_dashboard_is_not_made_again(marketplace):
    order = marketplace.play(DELIVERED, ORDER)
    marketplace.fail(REFUND, "refuse", times=1)
    order.refund(10_000)
    order.in_dashboard("refund", amount=10_000)

    with refused("REFUND_NOT_FAILED"):
        order.retry_refund()
    assert "outside_refunds" not in order.books()


def test_a_gift_from_the_dashboard_does_not_stand_for_a_later_refund(marketplace):
    order = marketplace.play(DELIVERED, ORDER)
    order.in_dashboard("refund", amount=3000)
    order.refund(3000)

    assert order.refunds() == [(3000, "processed"), (3000, "processed")]
    assert (order.books()["outside_refunds"], order.view["refundable_paise"]) == (3000, 44_000)


def test_each_part_that_fails_at_the_bank_goes_to_the_wallet_once(marketplace):
    order = marketplace.play(DELIVERED, ORDER, wallet_refund_consent=True)
    marketplace.fail(REFUND, "fail_later", times=2)
    order.refund(1000)
    order.refund(2000)

    assert order.wallets() == {"cash": 3000}
    assert order.status == ("delivered", "paid")


def test_a_driver_assigned_after_a_refund_is_owed_instead(marketplace):
    order = marketplace.play("pay accept", ORDER)
    order.refund(10_000, "pro_rata")
    order.play("assign deliver")

    assert (order.kept(), order.owed(), order.alerts()) == ({RESTAURANT: 28_800}, {DRIVER: 4800}, [])


def test_canceling_afterwards_returns_only_the_rest(marketplace):
    order = marketplace.play("pay accept assign", ORDER)
    order.refund(10_000, "restaurant")
    order.cancel()
    marketplace.wait(minutes=1)

    assert order.refunds() == [(10_000, "processed"), (40_000, "processed")]
    assert (order.status, set(order.books())) == (("canceled", "refunded"), {"gateway_balance", "gateway_fees"})


def test_the_online_part_goes_back_before_the_wallets(marketplace):
    order = marketplace.play(DELIVERED, ORDER, wallet=20_000)
    order.refund(25_000)
    order.refund(10_000)

    assert order.refunds() == [(25_000, "processed"), (5000, "processed")]
    assert (order.wallets(), order.view["refundable_paise"]) == ({"promotional": 5000}, 15_000)


@pytest.mark.parametrize(
    ("steps", "amount", "borne_by", "code"),
    [
        (DELIVERED, 50_001, "platform", "REFUND_EXCEEDS_PAYMENT"),
        (DELIVERED, 99, "platform", "AMOUNT_TOO_SMALL"),
        ("pay accept", 49_950, "platform", "AMOUNT_TOO_SMALL"),
        ("pay accept assign", 1000, "driver", "NOT_DELIVERED"),
        ("check_out", 1000, "platform", "NOT_PAID"),
        ("pay reject", 1000, "platform", "ORDER_CANCELED"),
        (f"{DELIVERED} dispute", 1000, "platform", "DISPUTE_OPEN"),
    ],
)
def test_a_refund_that_cannot_be_made_is_refused_by_name(marketplace, steps, amount, borne_by, code):
    order = marketplace.play(steps, ORDER)

    with refused(code):
        order.refund(amount, borne_by)
    assert order.view["partial_refunds"] == []


def test_refunds_that_together_exceed_the_payment_are_refused(marketplace):
    order = marketplace.play(DELIVERED, ORDER)
    order.refund(30_000)

    with refused("REFUND_EXCEEDS_PAYMENT") as refusal:
        order.refund(20_001)
    assert "20000 paise can still be refunded" in str(refusal.value)


def test_a_roles_limit_cannot_be_got_round_in_small_steps(marketplace):
    order = marketplace.play(DELIVERED, ORDER)
    order.refund(6000, limit_paise=10_000)
    order.compensate("driver", 4000, limit_paise=10_000)

    with refused("OVER_ROLE_LIMIT"):
        order.refund(100, limit_paise=10_000)


@pytest.mark.parametrize(
    ("wallet", "charge", "refunds", "wallets"),
    [(0, 5000, [45_000], {}), (0, 50_000, [], {}), (20_000, 35_000, [], {"promotional": 15_000})],
)
def test_a_cancellation_charge_is_kept_out_of_the_refund(marketplace, wallet, charge, refunds, wallets):
    order = marketplace.play("pay accept assign", ORDER, wallet=wallet)
    order.cancel("customer", charge)

    assert ([amount for amount, _ in order.refunds()], order.wallets()) == (refunds, wallets)
    assert (order.books()["cancellation_charges"], order.status) == (-charge, ("canceled", "refunded"))
    assert order.transfer_states() == "reversed reversed"


def test_a_charge_waived_in_the_dashboard_leaves_the_order_refunded(marketplace):
    order = marketplace.play("pay accept", ORDER)
    order.cancel(charge_paise=3000)
    order.in_dashboard("refund", amount=3000)

    assert order.payment_statuses() == ["paid_held", "refund_pending", "refunded"]
    assert (order.books()["cancellation_charges"], order.books()["outside_refunds"]) == (-3000, 3000)


@pytest.mark.parametrize(("charge", "code"), [(50_001, "CHARGE_EXCEEDS_PAYMENT"), (49_901, "AMOUNT_TOO_SMALL")])
def test_a_charge_that_cannot_be_kept_cancels_nothing(marketplace, charge, code):
    order = marketplace.play("pay accept", ORDER)

    with refused(code):
        order.cancel(charge_paise=charge)
    assert order.status == ("confirmed", "paid_held")


def test_a_wasted_trip_is_paid_for_by_whoever_is_named(marketplace):
    order = marketplace.play("pay accept assign reassign cancel", ORDER)
    order.compensate("driver", 1500, driver_id="d1")
    for _ in range(2):
        order.compensate("driver", 2500, key="k2", borne_by="restaurant")

    assert order.owed() == {DRIVER: 1500, "drivers/d2": 2500, RESTAURANT: -2500}
    assert order.books()["compensations"] == 1500
    with refused("WRONG_DRIVER"):
        order.compensate("driver", 100, key="k3", driver_id="d9")


def test_a_late_tip_is_owed_to_the_driver_once_it_is_paid(marketplace):
    order = marketplace.play(DELIVERED, ORDER)
    paid_with = order.view["razorpay_order_id"]
    tip = order.tip(2000)
    assert (order.tip(2000), marketplace.driver.balance) == (tip, 0)

    order.pay(tip["razorpay_order_id"])
    order.tip(500, "cash", key="k2")
    assert (marketplace.driver.balance, order.books()["cash_wallet"]) == (2500, 500)
    assert (order.view["razorpay_order_id"], order.view["refunds"], order.alerts()) == (paid_with, [], [])


def test_a_tip_needs_a_delivery(marketplace):
    with refused("NOT_DELIVERED"):
        marketplace.play("pay accept assign pick_up", ORDER).tip(2000)
