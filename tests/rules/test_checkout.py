"""From a placed order to a Razorpay order that the customer can pay."""

import json

import pytest

from rules.marketplace import CREATE_ORDER, DRIVER, RESTAURANT, refused
from splitroute_schemas import commands


def test_the_razorpay_order_is_for_the_online_amount_and_names_our_order(marketplace):
    order = marketplace.place(wallet=10_000, number="ORD-2026-00000123")
    checkout = json.loads(order.ask(commands.StartCheckout, restaurant=order.restaurant()).data)
    (made,) = marketplace.records()["orders"]

    assert (made["amount"], made["currency"], made["receipt"]) == (45_000, "INR", "ORD-2026-00000123")
    assert made["notes"] == {"internal_order_id": order.key}
    assert (checkout["amount_paise"], checkout["total_paise"]) == (45_000, 55_000)
    assert checkout["razorpay_order_id"] == order.view["razorpay_order_id"] == made["id"]
    assert order.count("razorpay_order_created") == 1


def test_an_unknown_order_cannot_check_out(marketplace):
    with refused("ORDER_NOT_FOUND"):
        marketplace.draft().check_out()


@pytest.mark.parametrize(
    ("steps", "changes", "code"),
    [
        ("pay", {}, "ALREADY_PAID"),
        ("cancel", {}, "ORDER_CANCELED"),
        ("", {"payment_method": "cash_on_delivery"}, "COD_ORDER"),
        ("", {"wallet": 55_000}, "WALLET_ONLY_ORDER"),
    ],
)
def test_an_order_with_nothing_to_pay_online_cannot_check_out(marketplace, steps, changes, code):
    order = marketplace.play(steps, **changes)

    with refused(code):
        order.check_out()


@pytest.mark.parametrize("change", [{"open": False}, {"approved": False}])
def test_a_closed_or_inactive_restaurant_takes_no_orders(marketplace, change):
    marketplace.restaurant.put(**change)

    with refused("RESTAURANT_UNAVAILABLE"):
        marketplace.place().check_out()


def test_a_restaurant_without_an_active_account_takes_no_orders(marketplace):
    marketplace.restaurant.becomes("under_review")

    with refused("RESTAURANT_NOT_LINKED"):
        marketplace.place().check_out()
    assert marketplace.calls(CREATE_ORDER) == 0


def test_checking_out_again_or_twice_at_once_gives_the_same_razorpay_order(marketplace):
    order = marketplace.place()
    asks = [marketplace.platform.ask(order.key, commands.StartCheckout, restaurant=order.restaurant()) for _ in "ab"]
    ids = [json.loads(reply.data)["razorpay_order_id"] for reply in marketplace.at_once(*asks)]

    assert ids == [order.change().check_out()] * 2
    assert marketplace.calls(CREATE_ORDER) == 1


def test_a_changed_cart_gets_a_new_razorpay_order_with_its_own_receipt(marketplace):
    order = marketplace.play("check_out", number="ORD-7")
    order.change(food=54_000).play("pay")

    assert [(made["amount"], made["receipt"]) for made in marketplace.records()["orders"]] == [
        (55_000, "ORD-7"),
        (65_000, "ORD-7-2"),
    ]
    assert order.transfers() == [(RESTAURANT, 55_500, "on_hold")]


@pytest.mark.parametrize(
    ("steps", "change", "code"),
    [
        ("pay", {"tip": 0}, "ALREADY_PAID"),
        ("cancel", {"tip": 0}, "ORDER_CANCELED"),
        ("debit_wallet", {"wallet": 500}, "WALLET_ALREADY_DEBITED"),
    ],
)
def test_a_cart_cannot_change_under_money_that_has_moved(marketplace, steps, change, code):
    order = marketplace.play(steps, wallet=10_000)

    with refused(code):
        order.change(**change)


@pytest.mark.parametrize(("source", "prefix"), [("order", "order_"), ("payment", "pay_")])
def test_the_restaurants_transfer_rides_on_the_order_or_is_taken_from_the_payment(marketplace, source, prefix):
    order = marketplace.play("pay", restaurant_transfer_source=source)
    (transfer,) = order.at_gateway("transfers")

    assert transfer["source"].startswith(prefix)
    assert (transfer["amount"], transfer["on_hold"], transfer["on_hold_until"]) == (45_500, True, None)


def test_if_razorpay_refuses_the_order_with_its_transfer_the_share_is_taken_from_the_payment(marketplace):
    marketplace.fail(CREATE_ORDER, "refuse")
    order = marketplace.play("pay")

    assert [(t["source"], t["amount"]) for t in order.at_gateway("transfers")] == [(order.payment_id, 45_500)]


def test_a_second_refusal_is_passed_on(marketplace):
    marketplace.fail(CREATE_ORDER, "refuse", times=2)

    with refused("GATEWAY_REFUSED"):
        marketplace.place().check_out()


def test_after_a_lost_answer_the_customer_is_shown_only_the_razorpay_order_that_we_hold(marketplace):
    marketplace.fail(CREATE_ORDER, "lose_reply")
    order = marketplace.play("pay")

    assert [made["status"] for made in marketplace.records()["orders"]] == ["created", "paid"]
    assert order.status == ("pending", "paid_held")


def test_a_wallet_only_order_is_paid_when_the_platform_confirms_the_debit(marketplace):
    order = marketplace.place(wallet=55_000)
    with refused("WALLET_AMOUNT_MISMATCH"):
        order.ask(commands.ConfirmWalletDebit, amount_paise=54_000)
    assert order.status == ("pending", "unpaid")

    order.play("debit_wallet debit_wallet")
    assert (order.status, marketplace.calls()) == (("pending", "paid_held"), 0)
    assert order.books() == {"promotional_wallet": 55_000, "customer_funds": -55_000}


def test_a_cash_order_needs_no_capture_never_expires_and_never_reaches_razorpay(marketplace):
    order = marketplace.place(payment_method="cash_on_delivery")
    marketplace.wait(hours=3)
    order.play("accept assign pick_up deliver")

    assert (order.status, marketplace.calls()) == (("delivered", "paid"), 0)
    assert order.owed() == {RESTAURANT: 45_500, DRIVER: 5000}
    assert order.books()[f"cash_collected {DRIVER}"] == 55_000


def test_a_canceled_cash_order_refunds_nothing(marketplace):
    order = marketplace.play("accept assign cancel", payment_method="cash_on_delivery", wallet_refund_consent=True)

    assert (order.status, order.books(), order.wallets(), marketplace.calls()) == (("canceled", "unpaid"), {}, {}, 0)


def test_an_order_that_is_unpaid_after_30_minutes_expires_and_its_wallet_part_goes_back(marketplace):
    order = marketplace.play("debit_wallet check_out", wallet=10_000)
    marketplace.wait(minutes=29.9)
    assert order.status == ("pending", "unpaid")

    marketplace.wait(minutes=0.2)
    assert (order.status, order.wallets(), order.books()) == (("canceled", "unpaid"), {"promotional": 10_000}, {})


def test_a_wallet_that_was_never_debited_is_not_credited(marketplace):
    assert marketplace.play("check_out cancel", wallet=10_000).wallets() == {}
