"""Retries, alerts and the record that every change leaves."""

from itertools import pairwise

import pytest

from rules.marketplace import REFUND, RELEASE, TRANSFER
from simulation.clock import MINUTE
from splitroute_schemas import commands
from splitroute_schemas.calls import CreateRefund, FetchTransfers
from splitroute_schemas.commands import Caller


def dispatches(order, call_type):
    story = order.marketplace.world.story
    return [(at_ms, call) for at_ms, key, _, call in story if key == order.key and isinstance(call, call_type)]


def test_a_temporary_failure_is_retried_after_10_60_and_then_every_300_seconds(marketplace):
    marketplace.fail(REFUND, "throttle", times=4)
    order = marketplace.play("pay cancel")
    marketplace.wait(hours=1)
    times = [at_ms for at_ms, _ in dispatches(order, CreateRefund)]

    assert [round((later - earlier) / 1000) for earlier, later in pairwise(times)] == [10, 60, 300, 300]
    assert (order.status[1], order.alerts()) == ("refunded", ["gateway_call_failing"])


def test_an_order_that_waits_for_a_retry_holds_up_no_other(marketplace):
    marketplace.fail(REFUND, "unavailable")
    waiting, other = marketplace.play("pay"), marketplace.play("pay")
    waiting.cancel()
    other.cancel()

    assert (waiting.status[1], other.status[1]) == ("refund_pending", "refunded")


def test_orders_outlast_an_outage_of_hours_with_nobodys_help(marketplace):
    delivered, canceled = marketplace.play("pay accept"), marketplace.play("pay accept")
    marketplace.gateway.unreachable_until_ms = marketplace.clock.now_ms + 180 * MINUTE
    delivered.play("assign deliver")
    canceled.cancel()
    marketplace.wait(minutes=190)

    assert (delivered.transfer_states(), delivered.owed()) == ("released released", {})
    assert (canceled.transfer_states(), canceled.status[1]) == ("reversed", "refunded")


def test_work_whose_result_never_comes_is_taken_up_again_without_moving_money_twice(marketplace):
    order = marketplace.play("pay accept")
    marketplace.switch(webhooks_enabled=False)
    marketplace.world.rates["result lost"] = 1
    order.play("assign deliver")
    marketplace.world.rates.clear()
    marketplace.wait(seconds=60)

    assert (order.status[1], marketplace.calls(TRANSFER), marketplace.calls(RELEASE)) == ("paid", 1, 2)


def test_the_check_for_twins_does_not_hammer_razorpay_while_a_transfer_is_in_doubt(marketplace):
    """The outage ends just before the check is due, while the look-up is still waiting for its next turn."""
    order = marketplace.play("pay accept")
    marketplace.fail(TRANSFER, "unavailable")
    marketplace.fail("GET /v1/payments/{id}/transfers", "unavailable", rate=1)
    order.assign()
    marketplace.wait(minutes=20.5)
    marketplace.mend()
    marketplace.wait(hours=2)

    assert len(dispatches(order, FetchTransfers)) < 12
    assert order.transfer_states() == "on_hold on_hold"


def test_an_alert_holds_no_markup_or_personal_data_and_is_cut_short(marketplace):
    marketplace.fail(REFUND, "refuse", description="<b>No refund</b> to 123456789012. " + "Sorry. " * 100)
    (alert,) = marketplace.play("pay cancel").events("refund_failed")

    assert alert.details["error"].startswith("No refund to …9012. Sorry.")
    assert (alert.alert, len(alert.details["error"])) == (True, 255)


def test_every_movement_and_change_of_status_leaves_an_entry(marketplace):
    order = marketplace.play("pay accept assign pick_up deliver")

    assert [(event.name, event.amount_paise, event.reference[:4]) for event in order.events()] == [
        ("order_placed", 55_000, ""),
        ("razorpay_order_created", 55_000, "orde"),
        ("payment_authorized", 55_000, "pay_"),
        ("payment_captured", 55_000, "pay_"),
        ("transfer_processed", 45_500, "trf_"),
        ("restaurant_accepted", 0, ""),
        ("driver_assigned", 0, ""),
        ("driver_transfer_created", 5000, "trf_"),
        ("transfer_processed", 5000, "trf_"),
        ("order_picked_up", 0, ""),
        ("transfer_released", 45_500, "trf_"),
        ("order_delivered", 0, ""),
        ("transfer_released", 5000, "trf_"),
    ]
    assert order.payment_statuses() == ["paid_held", "partially_released", "paid"]


@pytest.mark.parametrize(("steps", "awaited"), [("pay accept", "pickup"), ("pay accept assign pick_up", "delivery")])
def test_an_order_that_stands_still_for_two_days_raises_one_alert(marketplace, steps, awaited):
    order = marketplace.play(steps)
    marketplace.wait(days=1.9)
    assert order.alerts() == []

    marketplace.wait(days=10)
    (alert,) = order.events("order_stalled")
    assert alert.alert
    assert f"waits for {awaited}" in alert.details["message"]


def test_a_wallet_credit_that_the_platform_never_confirms_raises_an_alert(marketplace):
    marketplace.platform.confirms_credits = False
    order = marketplace.play("debit_wallet cancel", wallet=55_000)
    marketplace.wait(days=2)

    assert order.alerts() == ["order_stalled"]


def test_a_command_whose_caller_has_given_up_does_not_land_later(marketplace):
    order = marketplace.play("pay accept")
    caller = Caller(request_id="gone", expires_ms=marketplace.clock.now_ms - 1)
    marketplace.world.engine.send(order.key, commands.Cancel(caller=caller, by="admin", reason="plans changed"))
    marketplace.wait(seconds=3)

    assert order.status == ("confirmed", "paid_held")
