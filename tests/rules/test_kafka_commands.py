"""Commands over Kafka obey the same rules, but nobody is there to take a refusal and try again."""

from rules.marketplace import DRIVER, OTHER_DRIVER
from splitroute_schemas import commands
from splitroute_schemas.commands import Caller
from splitroute_schemas.policy import Gate

APPLIED = ""


def test_news_in_reverse_order_waits_for_what_it_needs(marketplace):
    order = marketplace.place()
    early = [
        order.post(commands.Deliver, driver_id="d1", gate=Gate()),
        order.post(commands.PickUp, gate=Gate()),
        order.post(commands.Accept),
    ]
    assert (early, order.status) == ([["waiting"]] * 3, ("pending", "unpaid"))

    assert order.play("pay").transfer_states() == "released"
    order.post(commands.AssignDriver, driver=marketplace.platform.standing(DRIVER))
    assert early == [["waiting", APPLIED]] * 3
    assert (order.status, order.transfer_states()) == (("delivered", "paid"), "released released")


def test_a_refusal_comes_back_as_an_event_and_changes_nothing_else(marketplace):
    order = marketplace.play("pay accept pick_up")
    before = order.status, order.books()

    assert order.post(commands.Cancel, by="admin", reason="too late") == ["CANCEL_AFTER_PICKUP"]
    assert [event.details["code"] for event in order.events("command_refused")] == ["CANCEL_AFTER_PICKUP"]
    assert (order.status, order.books()) == before


def test_a_command_that_is_delivered_again_later_is_dropped(marketplace):
    order = marketplace.play("pay accept")
    first = commands.AssignDriver(caller=Caller(command_id="first"), driver=marketplace.platform.standing(DRIVER))
    marketplace.world.engine.send(order.key, first)
    order.reassign()
    marketplace.world.engine.send(order.key, first)

    assert order.play("deliver").transfers()[-1] == (OTHER_DRIVER, 5000, "released")
    assert marketplace.platform.results["first"] == [APPLIED]


def test_a_command_for_an_unknown_order_is_refused_and_creates_nothing(marketplace):
    order = marketplace.draft()

    assert (order.post(commands.Accept), order.saved_state()) == (["ORDER_NOT_FOUND"], b"")


def test_waiting_ends_when_the_order_is_canceled(marketplace):
    order = marketplace.play("pay")
    results = order.post(commands.PickUp, gate=Gate())
    marketplace.wait(minutes=5)

    assert (results, order.transfer_states()) == (["waiting", "ORDER_CANCELED"], "reversed")


def test_a_pickup_stops_waiting_for_an_answer_that_is_no_longer_needed(marketplace):
    order = marketplace.play("pay")
    results = order.post(commands.PickUp, gate=Gate())
    marketplace.platform.gate = Gate(enabled=False)
    marketplace.wait(minutes=4)

    assert (results, order.transfer_states()) == (["waiting", APPLIED], "released")


def test_nothing_waits_for_more_than_a_day(marketplace):
    order = marketplace.play("pay accept assign")
    results = order.post(commands.Deliver, driver_id="d2", gate=Gate())
    marketplace.wait(days=1)

    assert (results, order.transfer_states()) == (["waiting", "WRONG_DRIVER"], "on_hold on_hold")


def test_at_most_twenty_commands_wait(marketplace):
    order = marketplace.place()

    assert [order.post(commands.Accept) for _ in range(21)] == [["waiting"]] * 20 + [["NOT_PAID"]]


def test_two_checkouts_at_once_are_both_answered(marketplace):
    order = marketplace.place()
    results = [
        marketplace.platform.post(order.key, commands.StartCheckout, restaurant=order.restaurant()) for _ in "ab"
    ]
    marketplace.wait(seconds=3)

    assert results == [[APPLIED], [APPLIED]]


def test_a_command_that_lacked_the_restaurants_standing_can_come_again_under_its_id(marketplace):
    order = marketplace.play("pay assign")
    for standing in (None, order.restaurant()):
        fields = {"driver_id": "d1", "reason": "shutters down", "restaurant": standing}
        marketplace.world.engine.send(
            order.key, commands.ReportRestaurantClosed(caller=Caller(command_id="k"), **fields)
        )
    marketplace.wait(seconds=3)

    assert order.status == ("canceled", "refunded")
