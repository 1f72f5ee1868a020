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
