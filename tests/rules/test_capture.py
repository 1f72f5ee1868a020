"""Which payment counts as the order's, and what becomes of the others."""

import pytest

from rules.marketplace import CAPTURE, RESTAURANT, refused
from splitroute_schemas import commands


def test_a_capture_pays_the_order_and_does_not_confirm_it(marketplace):
    order = marketplace.play("pay")

    assert order.status == ("pending", "paid_held")
    assert (order.view["razorpay_payment_id"], order.view["captured_amount_paise"]) == (order.payment_id, 55_000)
    assert order.view["paid_at"] is not None
    assert order.books() == {
        "customer_funds": -55_000,
        f"transfers_held {RESTAURANT}": 45_500,
        "gateway_balance": 8068,
        "gateway_fees": 1432,
    }


def test_webhooks_that_are_repeated_reordered_or_renamed_take_effect_once(marketplace):
    order = marketplace.place()
    with marketplace.webhooks_held_back() as webhooks:
        order.pay()
    marketplace.deliver(reversed(webhooks))
    events = order.events()

    marketplace.deliver([*webhooks, *((body, f"x{event_id}") for body, event_id in webhooks)])
    assert order.events() == events
    assert (order.count("payment_captured"), order.count("transfer_processed")) == (1, 1)


@pytest.mark.parametrize("event", ["payment.captured", "order.paid"])
def test_either_of_a_captures_two_webhooks_is_enough(marketplace, event):
    order = marketplace.place()
    with marketplace.webhooks_held_back() as webhooks:
        order.pay()
    marketplace.deliver(webhook for webhook in webhooks if f'"{event}"'.encode() in webhook[0])

    assert order.status == ("pending", "paid_held")


def test_the_apps_word_only_makes_the_order_processing_until_razorpay_is_asked(marketplace):
    marketplace.switch(webhooks_enabled=False)
    order = marketplace.play("pay show_signature")
    assert (order.status, order.books()) == (("pending", "processing"), {})
    assert order.count("client_signature_verified") == 1

    marketplace.wait(seconds=5)
    assert order.status == ("pending", "paid_held")


def test_the_apps_word_changes_nothing_after_the_capture(marketplace):
    order = marketplace.play("pay accept")
    events = order.events()

    assert order.play("show_signature").events() == events


def test_a_signature_for_another_razorpay_order_is_refused(marketplace):
    order, other = marketplace.play("check_out"), marketplace.play("pay")

    with refused("ORDER_NOT_FOUND"):
        order.ask(
            commands.ConfirmSignature,
            razorpay_order_id=other.razorpay_order_ids[0],
            razorpay_payment_id=other.payment_id,
        )


def test_a_failed_payment_leaves_the_order_open_for_another_try(marketplace):
    order = marketplace.place()
    order.pay(outcome="failed")
    assert (order.status, order.count("payment_failed")) == (("pending", "unpaid"), 1)

    order.show_signature()
    marketplace.wait(seconds=5)
    order.pay()
    assert order.payment_statuses() == ["processing", "unpaid", "paid_held"]


def test_a_failed_payment_that_the_bank_later_honours_counts(marketplace):
    order = marketplace.place()
    marketplace.gateway.do("authorize_late", order.pay(outcome="failed"))
    marketplace.wait(seconds=3)

    assert order.status == ("pending", "paid_held")


def test_news_of_a_failure_after_the_capture_changes_no_status(marketplace):
    order = marketplace.place()
    with marketplace.webhooks_held_back() as webhooks:
        order.pay(outcome="failed")
    order.pay()
    marketplace.deliver(webhooks)

    assert (order.count("payment_failed"), order.payment_statuses()) == (1, ["paid_held"])


def test_a_capture_of_the_wrong_amount_is_refunded_and_the_customer_can_pay_again(marketplace):
    order = marketplace.place()
    order.pay(amount=55_001)
    assert (order.status, order.alerts()) == (("pending", "unpaid"), ["payment_amount_mismatch"])
    assert (order.refunds(), order.transfer_states()) == ([(55_001, "processed")], "reversed")

    order.pay()
    assert (order.status, order.transfer_states()) == (("pending", "paid_held"), "reversed on_hold")


def test_a_capture_in_another_currency_does_not_pay_the_order(marketplace):
    order = marketplace.place()
    with marketplace.webhooks_held_back():
        order.pay()
    marketplace.webhook("payment.captured", payment=order.at_gateway("payments")[0] | {"currency": "USD"})

    assert (order.status, order.alerts()) == (("pending", "unpaid"), ["payment_amount_mismatch"])


@pytest.mark.parametrize("old_cart_is_paid", ["first", "second"])
def test_a_payment_for_a_superseded_cart_is_refunded_on_its_own(marketplace, old_cart_is_paid):
    order = marketplace.place()
    old = order.check_out()
    new = order.change(tip=2000).check_out()
    paid = {cart: order.pay(cart) for cart in ((old, new) if old_cart_is_paid == "first" else (new, old))}

    assert (order.payment_statuses(), order.view["razorpay_payment_id"]) == (["paid_held"], paid[new])
    assert (order.refunds(), order.transfer_states()) == ([(55_000, "processed")], "reversed on_hold")
    assert order.count("duplicate_capture") == 1


def test_a_second_capture_on_the_same_razorpay_order_is_to_be_refunded(marketplace):
    order = marketplace.play("pay")
    marketplace.webhook("payment.captured", payment=order.at_gateway("payments")[0] | {"id": "pay_Second00000000"})

    assert [event.reference for event in order.events("duplicate_capture")] == ["pay_Second00000000"]
    assert [event.reference for event in order.events("refund_requested")] == ["pay_Second00000000"]
    assert (order.view["razorpay_payment_id"], order.transfer_states()) == (order.payment_id, "on_hold")


@pytest.mark.parametrize("ending", ["canceled", "expired"])
def test_a_capture_on_a_canceled_order_is_refunded_and_does_not_revive_it(marketplace, ending):
    order = marketplace.play("check_out cancel" if ending == "canceled" else "check_out")
    marketplace.wait(minutes=31)
    order.pay(order.razorpay_order_ids[0])

    assert (order.status, order.payment_statuses()) == (("canceled", "refunded"), ["refund_pending", "refunded"])
    assert (order.refunds(), order.transfer_states()) == ([(55_000, "processed")], "reversed")
    assert (order.count("late_capture_on_canceled_order"), order.view["razorpay_payment_id"]) == (1, order.payment_id)


def test_notes_that_name_another_order_pay_only_the_order_that_was_paid_for(marketplace):
    victim, order = marketplace.play("check_out"), marketplace.place()
    order.pay(notes={"internal_order_id": victim.key})

    assert (victim.status, victim.alerts()) == (("pending", "unpaid"), [])
    assert (order.status, order.alerts()) == (("pending", "paid_held"), ["payment_notes_disagree"])


def test_a_payment_without_notes_is_found_by_its_razorpay_order(marketplace):
    marketplace.switch(payment_notes="payer_only")
    order = marketplace.place()
    with marketplace.webhooks_held_back() as webhooks:
        order.pay()
    marketplace.deliver(webhook for webhook in webhooks if b'"payment.captured"' in webhook[0])

    assert (order.status, order.alerts()) == (("pending", "paid_held"), [])


def test_with_no_webhook_at_all_the_capture_is_found_after_15_minutes(marketplace):
    marketplace.switch(webhooks_enabled=False)
    order = marketplace.play("pay")
    marketplace.wait(minutes=14)
    assert order.status == ("pending", "unpaid")

    marketplace.wait(minutes=1.5)
    assert order.status == ("pending", "paid_held")
    order.play("accept assign deliver")
    marketplace.wait(seconds=10)
    assert (order.status, order.transfer_states()) == (("delivered", "paid"), "released released")


def test_an_authorisation_that_razorpay_will_not_capture_raises_an_alert(marketplace):
    marketplace.fail(CAPTURE, "refuse")
    order = marketplace.place()
    order.pay(outcome="authorized")
    marketplace.wait(minutes=16)

    assert (order.status, order.alerts()) == (("pending", "unpaid"), ["payment_stuck_authorized"])


def test_an_authorisation_on_a_canceled_order_is_left_to_lapse(marketplace):
    order = marketplace.place()
    order.pay(outcome="authorized")
    order.cancel("customer")
    marketplace.wait(days=4)

    assert (marketplace.calls(CAPTURE), order.count("payment_lapsed"), order.books()) == (0, 1, {})
