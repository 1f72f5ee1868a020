"""A customer disputes the payment with their bank."""

import pytest

from rules.marketplace import DRIVER, REFUND, RESTAURANT, refused

DELIVERED = "pay accept assign deliver"


@pytest.fixture(params=["on_loss", "on_opening"], autouse=True)
def _whenever_razorpay_deducts(marketplace, request):
    marketplace.switch(dispute_deduction=request.param)


def test_what_is_still_held_is_frozen_until_the_dispute_is_won(marketplace):
    order = marketplace.play("pay accept assign dispute deliver", wallet=10_000)
    marketplace.wait(days=1)
    assert (order.transfer_states(), order.alerts()) == ("on_hold on_hold", ["payment_disputed"])
    with refused("NOTHING_TO_PAY"):
        marketplace.restaurant.pay_out()

    order.dispute_becomes("won")
    assert (order.transfer_states(), marketplace.restaurant.position()["available_paise"]) == (
        "released released",
        10_000,
    )
    assert not {"disputes_open", "dispute_losses"} & set(order.books())


def test_a_reminder_comes_a_day_before_the_deadline_unless_it_was_answered(marketplace):
    forgotten, answered = (marketplace.play(f"{DELIVERED} dispute") for _ in range(2))
    answered.dispute_becomes("under_review")
    marketplace.wait(days=6)

    assert forgotten.alerts() == ["payment_disputed", "dispute_deadline_near"]
    assert answered.alerts() == ["payment_disputed"]


@pytest.mark.parametrize(
    ("borne_by", "restaurant", "driver", "platform"),
    [("platform", 45_500, 5000, 11_000), ("restaurant", 34_500, 5000, 0), ("pro_rata", 36_400, 4000, 900)],
)
def test_a_loss_is_booked_to_whoever_bears_it_and_undone_on_appeal(marketplace, borne_by, restaurant, driver, platform):
    order = marketplace.play(DELIVERED)
    before = order.books()["gateway_balance"]
    order.dispute(11_000)
    order.lay_dispute_on(borne_by)
    order.dispute_becomes("lost")
    assert order.kept() == {RESTAURANT: restaurant, DRIVER: driver}
    assert (order.books().get("dispute_losses", 0), order.books()["gateway_balance"]) == (platform, before - platform)

    order.dispute_becomes("won")
    assert (marketplace.restaurant.balance, marketplace.driver.balance) == (45_500 - restaurant, 5000 - driver)
    assert "dispute_losses" not in order.books()


def test_an_ending_whose_webhook_is_lost_is_found_by_asking(marketplace):
    order = marketplace.play(f"{DELIVERED} dispute")
    marketplace.switch(webhook_drop_rate=1)
    order.dispute_becomes("lost")
    marketplace.wait(days=2)

    assert order.books()["dispute_losses"] == 55_000


def test_webhooks_in_the_wrong_order_do_not_open_it_again(marketplace):
    order = marketplace.play(DELIVERED)
    with marketplace.webhooks_held_back() as webhooks:
        order.dispute()
        order.dispute_becomes("won")
    marketplace.deliver(reversed(webhooks))

    assert [dispute["status"] for dispute in order.view["disputes"]] == ["won"]


@pytest.mark.parametrize(("ending", "refunds"), [("lost", [35_000]), ("won", [55_000])])
def test_a_canceled_order_refunds_only_what_the_bank_has_not_returned(marketplace, ending, refunds):
    order = marketplace.play("pay accept")
    order.dispute(20_000)
    order.cancel()
    assert (marketplace.calls(REFUND), order.status) == (0, ("canceled", "refund_pending"))

    order.dispute_becomes(ending)
    assert ([amount for amount, _ in order.refunds()], order.status) == (refunds, ("canceled", "refunded"))
    assert set(order.books()) == {"gateway_balance", "gateway_fees"}


def test_a_chargeback_that_takes_the_place_of_a_refund_is_no_loss(marketplace):
    order = marketplace.play(DELIVERED)
    marketplace.fail(REFUND, "refuse")
    order.refund(10_000)
    order.dispute(55_000)
    order.lay_dispute_on("restaurant")
    order.dispute_becomes("lost")

    assert (order.kept()[RESTAURANT], order.books()["refund_costs"], order.owed()) == (500, 10_000, {})
    assert "dispute_losses" not in order.books()


def test_a_later_refund_leaves_the_sharing_of_a_loss_as_it_was(marketplace):
    order = marketplace.play(DELIVERED)
    order.dispute(27_500)
    order.lay_dispute_on("pro_rata")
    order.dispute_becomes("lost")
    order.refund(20_000, "restaurant")

    assert (order.kept(), order.books()["dispute_losses"]) == ({RESTAURANT: 2750, DRIVER: 2500}, 2250)


def test_two_disputes_on_one_payment_each_have_their_own_bearer(marketplace):
    order = marketplace.play(DELIVERED)
    for amount, borne_by in ((3000, "driver"), (20_000, "restaurant")):
        order.dispute(amount)
        order.lay_dispute_on(borne_by)
        order.dispute_becomes("lost")

    assert (order.kept(), order.owed()) == ({RESTAURANT: 25_500, DRIVER: 2000}, {})


def test_a_disputed_tip_waits_and_can_be_laid_only_on_the_driver(marketplace):
    order = marketplace.play(DELIVERED)
    order.pay(order.tip(20_000)["razorpay_order_id"])
    order.dispute()
    assert marketplace.driver.position()["available_paise"] == 0
    with refused("NO_SHARE_IN_PAYMENT"):
        order.lay_dispute_on("restaurant")

    order.lay_dispute_on("driver")
    order.dispute_becomes("lost")
    assert (marketplace.driver.balance, order.kept()[DRIVER]) == (0, 5000)
