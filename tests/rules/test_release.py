"""Lifting each hold once its share is earned."""

import pytest

from rules.marketplace import DRIVER, REFUND, RELEASE, RESTAURANT, refused
from splitroute_schemas import commands


@pytest.mark.parametrize(
    ("steps", "restaurant_and_driver", "payment_status"),
    [
        ("pay accept assign",                 "on_hold on_hold",   "paid_held"),
        ("pay accept assign pick_up",         "released on_hold",  "partially_released"),
        ("pay accept pick_up assign",         "released on_hold",  "partially_released"),
        ("pay accept assign pick_up deliver", "released released", "paid"),
        ("pay accept assign deliver",         "released released", "paid"),
        ("pay accept assign deliver pick_up", "released released", "paid"),
        ("pay accept assign cancel",          "reversed reversed", "refunded"),
    ],
)  # fmt: skip
def test_each_share_is_freed_by_its_own_milestone(marketplace, steps, restaurant_and_driver, payment_status):
    order = marketplace.play(steps)
    marketplace.wait(hours=12)

    assert (order.transfer_states(), order.status[1]) == (restaurant_and_driver, payment_status)


def test_food_that_is_only_ready_for_the_driver_releases_nothing(marketplace):
    order = marketplace.play("pay assign")
    order.accept("handover")

    assert order.transfer_states() == "on_hold on_hold"


@pytest.mark.parametrize(
    "changes", [{"fulfilment": "takeaway"}, {"fulfilment": "own_riders"}, {"delivery": 0, "tip": 0}]
)
def test_with_no_drivers_part_pickup_goes_straight_to_paid(marketplace, changes):
    assert marketplace.play("pay accept pick_up", **changes).payment_statuses() == ["paid_held", "paid"]


def test_only_the_assigned_driver_can_deliver(marketplace):
    order = marketplace.play("pay accept")
    with refused("NO_DRIVER_ASSIGNED"):
        order.deliver()
    order.play("assign reassign")
    with refused("WRONG_DRIVER"):
        order.deliver("d1")

    assert marketplace.calls(RELEASE) == 0


@pytest.mark.parametrize("milestone", ["pick_up", "deliver"])
@pytest.mark.parametrize(
    ("steps", "code"),
    [("assign", "NOT_PAID"), ("assign pay", "NOT_ACCEPTED"), ("assign pay accept cancel", "ORDER_CANCELED")],
)
def test_nothing_is_released_unless_the_order_is_paid_accepted_and_alive(marketplace, steps, code, milestone):
    order = marketplace.play(steps)

    with refused(code):
        order.play(milestone)
    assert marketplace.calls(RELEASE) == 0


def test_repeated_milestones_make_one_release_call_for_each_transfer(marketplace):
    order = marketplace.play("pay accept assign")
    gate = marketplace.platform.gate
    milestones = (commands.PickUp, commands.PickUp, commands.Deliver, commands.Deliver)
    marketplace.at_once(*(marketplace.platform.ask(order.key, milestone, gate=gate) for milestone in milestones))
    order.play("pick_up deliver")

    assert [transfer["release_calls"] for transfer in order.at_gateway("transfers")] == [1, 1]


def test_a_restaurant_that_has_since_closed_is_still_paid(marketplace):
    order = marketplace.play("pay accept")
    marketplace.restaurant.put(open=False, approved=False)

    assert order.play("pick_up").transfer_states() == "released"


def test_a_refused_release_raises_an_alert_blocks_no_other_and_is_taken_up_again(marketplace):
    marketplace.fail(RELEASE, "refuse")
    order = marketplace.play("pay accept assign pick_up deliver")
    (alert,) = order.events("transfer_release_job_permanently_failed")
    assert (alert.alert, alert.details["transfer_type"]) == (True, "restaurant")
    assert (order.transfer_states(), order.status[1]) == ("on_hold released", "partially_released")

    marketplace.wait(minutes=2)
    assert (order.transfer_states(), order.status[1]) == ("released released", "paid")


def test_a_release_that_first_waited_for_the_payee_still_raises_an_alert_when_refused(marketplace):
    order = marketplace.play("pay accept")
    marketplace.restaurant.becomes("suspended")
    order.pick_up()
    assert (order.count("transfer_release_waiting"), marketplace.calls(RELEASE)) == (1, 0)

    marketplace.fail(RELEASE, "refuse", rate=1)
    marketplace.restaurant.becomes("activated")
    marketplace.wait(hours=5)
    assert order.alerts() == ["transfer_release_job_permanently_failed"]


@pytest.mark.parametrize(("fault", "calls"), [("lose_reply", 1), ("hang", 1), ("unavailable", 2)])
def test_an_unanswered_release_is_looked_up_and_sent_again_only_if_still_held(marketplace, fault, calls):
    marketplace.fail(RELEASE, fault)
    order = marketplace.play("pay accept pick_up")
    marketplace.wait(minutes=1)

    assert (order.status[1], marketplace.calls(RELEASE), order.alerts()) == ("partially_released", calls, [])


def test_a_hold_that_was_already_lifted_is_booked_once(marketplace):
    order = marketplace.play("pay accept")
    order.in_dashboard("release")
    order.pick_up()

    assert (order.count("transfer_released"), order.owed(), order.status[1]) == (1, {}, "partially_released")


def test_a_transfer_reversed_in_the_dashboard_is_not_taken_for_released(marketplace):
    order = marketplace.play("pay accept")
    order.in_dashboard("reverse")
    order.pick_up()

    assert (order.owed(), order.alerts()) == ({RESTAURANT: 45_500}, ["transfer_reversed_outside"])
    assert order.count("transfer_released") == 0


@pytest.mark.parametrize(
    ("first", "second", "refusal", "releases", "refunds"),
    [("pick_up", "cancel", "CANCEL_AFTER_PICKUP", 1, 0), ("cancel", "pick_up", "ORDER_CANCELED", 0, 1)],
)
def test_when_release_and_refund_race_exactly_one_wins(marketplace, first, second, refusal, releases, refunds):
    """The second is decided before Razorpay has heard of the first."""
    order, platform = marketplace.play("pay accept"), marketplace.platform
    asks = {
        "pick_up": platform.ask(order.key, commands.PickUp, gate=platform.gate),
        "cancel": platform.ask(order.key, commands.Cancel, by="restaurant", reason="out of stock"),
    }

    assert [reply.code for reply in marketplace.at_once(asks[first], asks[second])] == ["", refusal]
    assert (marketplace.calls(RELEASE), marketplace.calls(REFUND)) == (releases, refunds)


@pytest.mark.parametrize(
    ("refund_customer", "pay_driver", "borne_by", "drivers_transfer", "refunded", "owed", "platform_loses"),
    [
        (False, True,  "platform",   "released", 0,      {},                    0),
        (False, False, "platform",   "reversed", 0,      {},                    0),
        (True,  True,  "platform",   "released", 55_000, {},                    50_500),
        (True,  False, "driver",     "reversed", 55_000, {DRIVER: -45_500},     0),
        (True,  True,  "restaurant", "released", 55_000, {RESTAURANT: -50_500}, 0),
    ],
)  # fmt: skip
def test_an_order_that_never_arrives_is_closed_naming_who_bears_what(
    marketplace, refund_customer, pay_driver, borne_by, drivers_transfer, refunded, owed, platform_loses
):
    order = marketplace.play("pay accept assign pick_up")
    for _ in range(2):
        order.close(refund_customer=refund_customer, pay_driver=pay_driver, borne_by=borne_by)

    assert (order.status[0], order.transfer_states()) == ("failed", f"released {drivers_transfer}")
    assert (sum(paise for paise, _ in order.refunds()), order.owed()) == (refunded, owed)
    assert order.books().get("undelivered_losses", 0) == platform_loses
    assert "customer_funds" not in order.books()
    with refused("ORDER_CLOSED"):
        order.deliver()


@pytest.mark.parametrize(
    ("steps", "code"), [("pay accept", "NOT_PICKED_UP"), ("pay accept assign deliver", "ALREADY_DELIVERED")]
)
def test_only_an_order_on_its_way_can_be_closed(marketplace, steps, code):
    order = marketplace.play(steps)

    with refused(code):
        order.close(refund_customer=True, pay_driver=False)
