"""Kinds of fault that people running Razorpay or Faust have met. After each, the books must agree with Razorpay.

The order is ₹500: the restaurant earns 36,000 paise, the driver 6,000 and the platform 8,000.
"""

import json

import pytest

from rules.marketplace import CAPTURE, DRIVER, REFUND, RESTAURANT, REVERSE, TRANSFER
from simulation.clock import SECOND
from splitroute_schemas import commands

ORDER = {"food": 36_000, "delivery": 6000, "handling_fee": 8000}


@pytest.fixture(autouse=True)
def books_agree_with_razorpay(marketplace):
    yield
    events = [event for history in marketplace.world.ledger.events.values() for event in history]
    booked = sum(line.amount_paise for event in events for line in event.postings if line.account == "gateway_balance")
    records = marketplace.records()
    assert booked == records["balance"] - records["opening_balance"]


def crash_once_razorpay_has(marketplace, agent, route):
    """The call takes effect, and the agent dies before it has read the answer."""
    marketplace.clock.run_until(marketplace.clock.now_ms + 10 * SECOND, lambda: marketplace.calls(route))
    assert marketplace.calls(route) == 1
    agent.crash(down_ms=2 * SECOND)


def test_a_capture_for_an_unknown_order_moves_nothing_and_is_picked_up_when_the_order_arrives(marketplace):
    order = marketplace.draft(ORDER)
    razorpay_order_id = marketplace.gateway.by_hand("POST", "/v1/orders", {"amount": 50_000, "currency": "INR"})["id"]
    order.razorpay_order_ids.append(razorpay_order_id)
    order.pay(razorpay_order_id)
    assert (order.transfers(), order.events()) == ([], [])
    assert "payment.captured" in [news.event for news in marketplace.world.ledger.unmatched[razorpay_order_id]]

    order.ask(
        commands.AdoptOrder, razorpay_order_id=razorpay_order_id, restaurant=order.restaurant(), **order.as_placed()
    )
    assert (order.status, order.count("payment_captured")) == (("pending", "paid_held"), 1)


def test_five_lost_notices_in_a_hundred_are_recovered_and_change_nothing_when_they_come(marketplace):
    orders = [marketplace.play("pay accept", ORDER) for _ in range(95)]
    with marketplace.webhooks_held_back() as late:
        orders += [marketplace.play("pay", ORDER) for _ in range(5)]
    marketplace.wait(minutes=15.5)
    histories = [order.events() for order in orders]
    learnt_from = [event.details["learnt_from"] for order in orders for event in order.events("payment_captured")]
    assert learnt_from == ["webhook"] * 95 + ["fetch"] * 5

    marketplace.deliver(late)
    assert [order.events() for order in orders] == histories


@pytest.mark.parametrize(
    ("capture_authorized", "payment_status", "alerts"),
    [(True, "paid_held", []), (False, "unpaid", ["payment_stuck_authorized"])],
)
def test_a_payment_stuck_as_authorised_is_captured_or_reported(marketplace, capture_authorized, payment_status, alerts):
    order = marketplace.play("assign", ORDER, capture_authorized=capture_authorized)
    order.pay(outcome="authorized")
    marketplace.wait(minutes=14)
    assert (order.transfers(), marketplace.calls(TRANSFER), marketplace.calls(CAPTURE)) == ([], 0, 0)

    marketplace.wait(minutes=2)
    assert (order.status[1], order.alerts()) == (payment_status, alerts)


def test_a_reversal_is_not_assumed_when_the_restaurant_has_no_balance(marketplace):
    order = marketplace.play("pay assign", ORDER)
    marketplace.gateway.do("set_balance", 0, account_id=marketplace.restaurant.account.razorpay_account_id)
    order.cancel()
    marketplace.wait(minutes=1)

    assert (order.transfer_states(), order.alerts()) == ("on_hold reversed", ["transfer_reversal_failed"])
    assert (order.books()[f"transfers_held {RESTAURANT}"], order.status[1]) == (36_000, "refunded")


def test_a_refund_refused_with_a_vague_error_is_shown_as_failed_and_its_retry_reverses_nothing_again(marketplace):
    marketplace.fail(REFUND, "refuse", description="The request could not be processed.")
    order = marketplace.play("pay assign cancel", ORDER)
    assert (order.status[1], order.alerts(), order.count("refund_processed")) == ("refund_failed", ["refund_failed"], 0)

    order.retry_refund()
    assert (order.status[1], order.refunds(), marketplace.calls(REVERSE)) == ("refunded", [(50_000, "processed")], 2)


def test_a_refund_cut_off_by_a_restart_is_resent_with_the_same_key_and_body(marketplace):
    order = marketplace.play("pay", ORDER)
    marketplace.switch(webhooks_enabled=False, list_lag_s=280)
    marketplace.platform.post(order.key, commands.Cancel, by="admin", reason="plans changed")
    crash_once_razorpay_has(marketplace, marketplace.world.refund_agent, REFUND)
    marketplace.wait(minutes=10)
    first, second = marketplace.writes("/refund")

    assert (first.headers["X-Refund-Idempotency"], first.body) == (second.headers["X-Refund-Idempotency"], second.body)
    assert (order.refunds(), order.status[1]) == ([(50_000, "processed")], "refunded")


@pytest.mark.parametrize(("fault", "calls"), [("lose_reply", 2), ("unavailable", 4)])
def test_transfers_with_an_unknown_outcome_exist_exactly_once(marketplace, fault, calls):
    order = marketplace.play("assign", ORDER, restaurant_transfer_source="payment")
    marketplace.switch(list_lag_s=280)
    marketplace.fail(TRANSFER, fault, times=2)
    with marketplace.webhooks_held_back():
        order.play("pay show_signature")
        marketplace.wait(seconds=5)
        order.accept()
        marketplace.wait(hours=1)

    assert sorted(order.transfers()) == [(DRIVER, 6000, "on_hold"), (RESTAURANT, 36_000, "on_hold")]
    assert marketplace.calls(TRANSFER) == calls


@pytest.mark.parametrize(("fault", "calls"), [("lose_reply", 1), ("unavailable", 2)])
def test_a_reversal_with_an_unknown_outcome_exists_exactly_once(marketplace, fault, calls):
    marketplace.fail(REVERSE, fault)
    marketplace.play("pay cancel", ORDER)
    marketplace.wait(minutes=10)

    assert [reversal["amount"] for reversal in marketplace.records()["reversals"]] == [36_000]
    assert marketplace.calls(REVERSE) == calls


def test_transfers_are_requested_as_an_array_with_their_holds_set(marketplace):
    marketplace.play("pay assign", ORDER)
    bodies = [json.loads(request.body) for request in marketplace.writes("")]

    assert [[(item["amount"], item["on_hold"]) for item in body["transfers"]] for body in bodies] == [
        [(36_000, True)],
        [(6000, True)],
    ]


def test_a_transfer_that_comes_back_without_its_hold_raises_an_alert_and_is_not_booked_as_held(marketplace):
    marketplace.fail(TRANSFER, "drop_hold")
    order = marketplace.play("pay accept assign", ORDER)
    assert (order.alerts(), order.owed()) == (["transfer_released_outside"], {DRIVER: -6000})
    assert f"transfers_held {DRIVER}" not in order.books()

    assert order.play("deliver").owed() == {}


def test_a_suspended_driver_is_owed_with_the_reason_and_paid_once_when_polling_finds_the_account_active(marketplace):
    order, driver = marketplace.play("pay accept", ORDER), marketplace.driver
    as_assigned = marketplace.platform.standing(DRIVER)
    driver.becomes("suspended")
    order.ask(commands.AssignDriver, driver=as_assigned)
    order.deliver()
    marketplace.wait(hours=3)
    assert (order.transfers(), order.owed()) == ([(RESTAURANT, 36_000, "released")], {DRIVER: 6000})
    assert "suspended" in order.view["shares"][1]["payable_reason"]

    driver.becomes("activated", webhook=False)
    marketplace.wait(days=4)
    assert (order.transfers()[1:], order.owed()) == ([(DRIVER, 6000, "released")], {})


def test_onboarding_cut_off_after_the_account_call_resumes_and_puts_the_pan_on_the_stakeholder(marketplace):
    driver = marketplace.payee("drivers/d3")
    marketplace.world.transfer_agent.checkpoint()
    marketplace.fail("POST /v2/accounts", "hang", seconds=10)
    driver.put()
    crash_once_razorpay_has(marketplace, marketplace.world.transfer_agent, "POST /v2/accounts")
    marketplace.wait(minutes=2)

    assert (driver.account.status, len(marketplace.records()["accounts"])) == ("active", 4)
    assert [
        request.target.rpartition("/")[2] for request in marketplace.writes("") if b"AAAPA0000A" in request.body
    ] == ["stakeholders"]
    assert "AAAPA0000A" not in repr(marketplace.world.story)


def test_losing_all_state_and_replaying_from_the_start_repeats_nothing(marketplace):
    world = marketplace.world
    orders = [
        marketplace.play(steps, ORDER, wallet=1000) for steps in ("pay accept assign deliver", "pay assign reject")
    ]

    def everything():
        return [(order.events(), order.transfers(), order.refunds(), order.wallets()) for order in orders]

    before = everything()
    for process in (world.engine, world.transfer_agent, world.refund_agent):
        process.crash(down_ms=SECOND)
    marketplace.wait(hours=1)

    assert world.counts["event repeated"] >= sum(len(order.events()) for order in orders)
    assert everything() == before
