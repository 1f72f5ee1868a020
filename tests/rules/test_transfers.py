"""Putting each share on hold, and what is owed when that fails."""

import pytest

from rules.marketplace import CREATE_ORDER, DRIVER, OTHER_DRIVER, RESTAURANT, REVERSE, TRANSFER, refused
from splitroute_schemas import commands

HELD = [(RESTAURANT, 45_500, "on_hold"), (DRIVER, 5000, "on_hold")]


def test_assigning_a_driver_holds_the_charge_and_the_tip_in_one_transfer_however_often_it_is_said(marketplace):
    order = marketplace.play("pay accept assign assign")

    assert (order.transfers(), order.count("driver_transfer_created")) == (HELD, 1)
    assert order.view["transfers"][1] == {
        "type": "delivery",
        "razorpay_transfer_id": order.at_gateway("transfers")[1]["id"],
        "linked_account_id": marketplace.driver.account.razorpay_account_id,
        "amount_paise": 5000,
        "reversed_paise": 0,
        "status": "on_hold",
        "on_hold": True,
        "error_message": None,
    }


def test_a_driver_assigned_before_the_capture_gets_a_transfer_within_seconds_of_it(marketplace):
    order = marketplace.play("assign")
    marketplace.wait(minutes=20)
    assert marketplace.calls(TRANSFER) == 0

    assert (order.play("pay").transfers(), order.alerts()) == (HELD, [])


def test_canceling_ends_the_drivers_wait_for_the_capture(marketplace):
    order = marketplace.play("assign check_out cancel")
    order.pay(order.razorpay_order_ids[0])

    assert marketplace.calls(TRANSFER) == 0


def test_a_driver_whose_account_has_since_lapsed_is_owed_and_razorpay_is_not_called(marketplace):
    order = marketplace.play("assign")
    marketplace.driver.becomes("suspended")
    order.play("pay accept deliver")

    assert (marketplace.calls(TRANSFER), order.alerts()) == (0, ["driver_transfer_blocked_no_account"])
    assert (order.view["transfers"][1]["status"], order.owed(), order.status[1]) == ("failed", {DRIVER: 5000}, "paid")


def test_reassignment_takes_the_first_drivers_transfer_back_before_making_the_seconds(marketplace):
    order = marketplace.play("pay accept assign reassign deliver")
    names = [event.name for event in order.events()]

    assert order.transfers()[1:] == [(DRIVER, 5000, "reversed"), (OTHER_DRIVER, 5000, "released")]
    assert "driver_transfer_created" in names[names.index("transfer_reversed") :]


def test_if_that_reversal_is_refused_the_old_transfer_stays_held_and_the_new_driver_is_owed(marketplace):
    marketplace.fail(REVERSE, "refuse", rate=1)
    order = marketplace.play("pay accept assign reassign deliver")
    assert (order.transfers()[1:], order.owed()) == ([(DRIVER, 5000, "on_hold")], {OTHER_DRIVER: 5000})
    assert order.alerts() == ["transfer_reversal_failed", "share_became_payable"]

    marketplace.mend()
    marketplace.wait(hours=1)
    assert (order.transfers()[1:], order.owed()) == ([(DRIVER, 5000, "reversed")], {OTHER_DRIVER: 5000})


@pytest.mark.parametrize(
    ("steps", "changes", "code"),
    [
        ("pay cancel", {}, "ORDER_CANCELED"),
        ("pay accept assign deliver", {}, "ALREADY_DELIVERED"),
        ("pay", {"fulfilment": "own_riders"}, "NO_DRIVER_NEEDED"),
    ],
)
def test_an_order_that_needs_no_driver_takes_none(marketplace, steps, changes, code):
    order = marketplace.play(steps, **changes)

    with refused(code):
        order.reassign()


@pytest.mark.parametrize("failure", ["refuse", "fail_later"])
def test_a_failed_transfer_is_owed_at_once_and_stops_being_owed_when_a_later_try_works(marketplace, failure):
    marketplace.fail(TRANSFER, failure)
    order = marketplace.play("pay accept assign deliver")
    assert (order.owed(), order.alerts(), order.status[1]) == ({DRIVER: 5000}, ["transfer_failed"], "paid")
    assert order.view["transfers"][1]["error_message"]

    marketplace.wait(minutes=16)
    assert (order.owed(), marketplace.driver.at_gateway()["balance"]) == ({}, 5000)
    assert order.transfers()[-1] == (DRIVER, 5000, "released")


def test_a_transfer_is_tried_again_eight_times_and_then_stays_owed(marketplace):
    marketplace.fail(TRANSFER, "refuse", rate=1)
    order = marketplace.play("pay accept assign deliver")
    marketplace.wait(days=10)

    assert (marketplace.calls(TRANSFER), order.owed(), order.alerts()) == (9, {DRIVER: 5000}, ["transfer_failed"])


@pytest.mark.parametrize("keeps_id", [True, False])
def test_a_failed_order_transfer_is_owed_but_left_to_razorpays_own_retry(marketplace, keeps_id):
    marketplace.switch(transfer_retry_keeps_id=keeps_id)
    marketplace.fail(CREATE_ORDER, "fail_later")
    order = marketplace.play("pay accept pick_up", fulfilment="own_riders")
    assert (order.owed(), order.alerts()) == ({RESTAURANT: 50_500}, ["transfer_failed"])

    marketplace.wait(days=5)
    assert (order.owed(), marketplace.calls(TRANSFER)) == ({}, 0)
    assert (order.transfers()[-1], marketplace.restaurant.at_gateway()["balance"]) == (
        (RESTAURANT, 50_500, "released"),
        50_500,
    )


def test_razorpays_retry_on_an_order_that_was_refunded_meanwhile_is_taken_back(marketplace):
    marketplace.fail(CREATE_ORDER, "fail_later")
    order = marketplace.play("pay cancel")
    marketplace.wait(days=2)

    assert (order.transfer_states(), order.refunds()) == ("reversed", [(55_000, "processed")])


def test_a_payment_that_takes_no_transfer_beside_its_orders_leaves_the_driver_owed(marketplace):
    marketplace.switch(mixed_transfers=False)

    assert marketplace.play("pay accept assign deliver").owed() == {DRIVER: 5000}
    assert marketplace.play("pay accept assign deliver", restaurant_transfer_source="payment").owed() == {}


@pytest.mark.parametrize("webhooks", [True, False])
def test_a_twin_from_a_resend_is_found_and_taken_back(marketplace, webhooks):
    """The platform's share is large here, or Razorpay would refuse the twin for exceeding the payment."""
    order = marketplace.play("pay accept", handling_fee=9000)
    marketplace.switch(webhooks_enabled=webhooks)
    marketplace.world.rates["request arrives after its list lag"] = 1
    order.assign()
    marketplace.world.rates.clear()
    order.deliver()
    marketplace.wait(hours=1)

    assert order.transfers()[1:] == [(DRIVER, 5000, "released"), (DRIVER, 5000, "reversed")]
    assert (order.count("transfer_twin_found"), order.owed()) == (1, {})


def test_a_late_webhook_does_not_move_a_transfer_back(marketplace):
    order = marketplace.play("pay accept")
    (as_held,) = order.at_gateway("transfers")
    books = order.play("pick_up").books()
    marketplace.webhook("transfer.processed", transfer=as_held)
    marketplace.webhook("transfer.failed", transfer=as_held | {"status": "failed"})

    assert (order.view["transfers"][0]["status"], order.books()) == ("released", books)
    assert (order.count("stale_webhook_event_ignored"), order.alerts()) == (2, [])


def test_a_transfers_webhook_that_beats_the_answer_to_its_call_is_applied(marketplace):
    order = marketplace.play("pay accept")
    marketplace.fail(TRANSFER, "hang", seconds=10)
    order.assign()
    assert order.view["transfers"][1]["status"] == "on_hold"

    marketplace.wait(hours=1)
    assert (order.transfers(), order.count("transfer_processed")) == (HELD, 2)


def test_a_transfer_made_in_the_dashboard_is_flagged_and_never_released(marketplace):
    order = marketplace.play("pay accept")
    extra = {
        "account": marketplace.driver.account.razorpay_account_id,
        "amount": 700,
        "currency": "INR",
        "on_hold": True,
    }
    marketplace.gateway.by_hand("POST", f"/v1/payments/{order.payment_id}/transfers", {"transfers": [extra]})
    order.play("assign deliver")

    assert sorted(order.transfers())[:2] == [(DRIVER, 700, "on_hold"), (DRIVER, 5000, "released")]
    assert order.alerts() == ["transfer_made_outside"]


def test_a_driver_who_is_switched_off_cannot_be_assigned(marketplace):
    marketplace.driver.put(open=False)

    with refused("DRIVER_UNAVAILABLE"):
        marketplace.place().ask(commands.AssignDriver, driver=marketplace.platform.standing(DRIVER))
