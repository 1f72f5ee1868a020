"""The restaurant's answer, and the clock that runs without one."""

import pytest

from rules.marketplace import refused
from simulation.clock import MINUTE
from splitroute_schemas import commands
from splitroute_schemas.policy import Gate

WARNING = "restaurant_unanswered_warning_sent"


def seconds_from_capture(order, name):
    (captured,), (event,) = order.events("payment_captured"), order.events(name)
    return round((event.at_ms - captured.at_ms) / 1000)


@pytest.mark.parametrize("answer", ["accept", "reject"])
def test_an_unpaid_order_cannot_be_answered(marketplace, answer):
    with refused("NOT_PAID"):
        marketplace.play(f"check_out {answer}")


@pytest.mark.parametrize("status", ["confirmed", "processing"])
def test_either_status_accepts_the_order_and_stops_the_clock(marketplace, status):
    order = marketplace.play("pay")
    for answer in (status, status, "confirmed"):
        order.accept(answer)
    marketplace.wait(hours=1)

    assert (order.status, order.view["answer"]) == ((status, "paid_held"), "yes")
    assert (order.count("restaurant_accepted"), order.count(WARNING)) == (1, 0)


def test_a_rejection_is_recorded_once_with_its_reason(marketplace):
    order = marketplace.play("pay reject reject")

    assert (order.view["answer"], order.view["answer_reason"]) == ("no", "out of stock")
    assert (order.count("restaurant_rejected"), order.refunds()) == (1, [(55_000, "processed")])


@pytest.mark.parametrize(
    ("first", "second", "code"),
    [
        ("accept", "reject", "ALREADY_ACCEPTED"),
        ("accept", "customer", "ALREADY_ACCEPTED"),
        ("reject", "accept", "ORDER_CANCELED"),
        ("reject", "customer", "ORDER_CANCELED"),
        ("customer", "accept", "ORDER_CANCELED"),
        ("customer", "reject", "ORDER_CANCELED"),
        ("timeout", "accept", "ORDER_CANCELED"),
    ],
)
def test_of_answers_the_timeout_and_the_customers_cancellation_the_first_wins(marketplace, first, second, code):
    order = marketplace.play("pay")
    acts = {
        "accept": order.accept,
        "reject": order.reject,
        "customer": lambda: order.cancel("customer"),
        "timeout": lambda: marketplace.wait(minutes=5),
    }
    acts[first]()

    with refused(code):
        acts[second]()


@pytest.mark.parametrize(("changes", "timeout_s"), [({}, 300), ({"answer_timeout_ms": 8 * MINUTE}, 480)])
def test_silence_earns_one_warning_at_three_minutes_and_then_a_refund(marketplace, changes, timeout_s):
    order = marketplace.place(**changes)
    marketplace.wait(minutes=10)
    order.pay()
    marketplace.wait(minutes=10)

    assert (seconds_from_capture(order, WARNING), seconds_from_capture(order, "order_canceled")) == (180, timeout_s)
    assert order.status == ("canceled", "refunded")


def test_a_restart_does_not_repeat_the_warning(marketplace):
    order = marketplace.play("pay")
    marketplace.wait(minutes=3.5)
    marketplace.world.engine.crash(down_ms=1000)
    marketplace.wait(minutes=1)

    assert (order.count(WARNING), order.status[0]) == (1, "pending")


@pytest.mark.parametrize(("due_in_minutes", "canceled_after_minutes"), [(120, 95), (10, 5)])
def test_a_scheduled_orders_clock_starts_30_minutes_before_it_is_due_or_when_it_is_paid(
    marketplace, due_in_minutes, canceled_after_minutes
):
    order = marketplace.play("pay", schedule_at_ms=marketplace.clock.now_ms + due_in_minutes * MINUTE)
    marketplace.wait(hours=2)

    assert round(seconds_from_capture(order, "order_canceled") / 60) == canceled_after_minutes


def test_an_answer_given_in_time_wins_however_late_the_engine_reads_it(marketplace):
    order = marketplace.play("pay")
    marketplace.world.engine.checkpoint()
    marketplace.world.engine.crash(down_ms=5.5 * MINUTE)
    marketplace.wait(minutes=4)
    order.post(commands.Accept)
    marketplace.wait(minutes=20)

    assert order.status == ("confirmed", "paid_held")


def test_after_our_own_outage_the_restaurant_gets_its_five_minutes_again(marketplace):
    order = marketplace.play("pay")
    marketplace.world.engine.checkpoint()
    marketplace.world.engine.crash(down_ms=20 * MINUTE)
    marketplace.wait(minutes=24.9)
    assert order.status[0] == "pending"

    marketplace.wait(minutes=0.2)
    assert order.status[0] == "canceled"


def test_a_customer_can_cancel_while_paying(marketplace):
    order = marketplace.play("check_out")
    order.cancel("customer")

    assert order.status == ("canceled", "unpaid")


def test_the_gate_applies_only_to_orders_paid_from_its_start(marketplace):
    earlier = marketplace.play("pay")
    marketplace.platform.gate = Gate(from_ms=marketplace.clock.now_ms)
    later = marketplace.play("pay")
    marketplace.wait(minutes=10)

    assert earlier.play("pick_up").status == ("picked_up", "partially_released")
    assert later.status == ("canceled", "refunded")


@pytest.mark.parametrize(
    ("step", "status"),
    [
        ("", ("pending", "paid_held")),
        ("accept", ("confirmed", "paid_held")),
        ("cancel", ("canceled", "refunded")),
        ("pick_up", ("picked_up", "partially_released")),
    ],
)
def test_switching_the_gate_off_stops_the_clock_and_waiting_orders_carry_on(marketplace, step, status):
    order = marketplace.play("pay")
    marketplace.platform.gate = Gate(enabled=False)
    marketplace.wait(minutes=10)

    assert order.play(step).status == status


def test_with_the_gate_off_pickup_still_needs_the_payment(marketplace):
    marketplace.platform.gate = Gate(enabled=False)

    with refused("NOT_PAID"):
        marketplace.play("check_out pick_up")


def test_the_backfill_answers_only_for_earlier_orders_that_are_under_way_and_unanswered(marketplace):
    marketplace.platform.gate = Gate(enabled=False)
    orders = [marketplace.play(steps) for steps in ("pay pick_up", "pay", "pay accept", "pay cancel")]
    gate = Gate(from_ms=marketplace.clock.now_ms)
    orders.append(marketplace.play("pay pick_up"))
    for order in orders * 2:
        order.ask(commands.BackfillConfirmation, gate=gate)
    view = orders[0].view

    assert [order.count("confirmation_backfilled") for order in orders] == [1, 0, 0, 0, 0]
    assert (view["answer"], view["answer_reason"], view["admin_review"]) == ("yes", "backfilled", False)
    assert view["answered_at"] == view["paid_at"]
