"""Who is told what. The events are the engine's own, and each reaches the notifier twice."""

import pytest

from rules.marketplace import REFUND
from rules.test_moving_in import adopt, begun_elsewhere
from simulation.clock import MINUTE
from splitroute_notifier import outbox
from splitroute_notifier.kinds import KINDS
from splitroute_notifier.outbox import Outbox
from splitroute_notifier.wording import Wording
from splitroute_schemas.state import pack, unpack

WORDING = Wording(None)
CASH = {"payment_method": "cash_on_delivery"}
AWAITS = "r1:order_awaits_answer"
PAID = f"{AWAITS} customer:payment_received"
REFUNDED = "customer:order_canceled_refund customer:refund_sent"
BACK_IN_WALLET = "customer:order_canceled_wallet customer:wallet_part_returned"


def messages(subject):
    box = Outbox()
    for event in subject.events():
        for _ in range(2):
            box = outbox.queued(box, event, 0, as_webhook=False, channels_for=lambda name: KINDS[name].channels[:1])
            box = unpack(pack(box), Outbox)
    return box.messages


def told(subject):
    return " ".join(f"{m.notice.to.split('/')[-1]}:{m.notice.name}" for m in messages(subject))


def said(subject, name):
    (notice,) = (message.notice for message in messages(subject) if message.notice.name == name)
    return WORDING.words(name, "push", notice.values).body


@pytest.mark.parametrize(
    ("steps", "terms", "notices"),
    [
        ("check_out",                         {},   ""),
        ("pay",                               {},   PAID),
        ("debit_wallet",        {"wallet": 55_000}, PAID),
        ("pay accept",                        {},   f"{PAID} drivers:order_available"),
        ("accept",                            CASH, "drivers:order_available"),
        ("pay accept",  {"fulfilment": "takeaway"}, PAID),
        ("pay accept", {"fulfilment": "own_riders"}, PAID),
        ("pay accept assign pick_up deliver", {},   f"{PAID} drivers:order_available d1:collect_no_cash"),
        ("pay assign accept",                 {},   f"{PAID} d1:collect_no_cash"),
        ("assign",                            {},   ""),
        ("assign pay",                        {},   f"{AWAITS} d1:collect_no_cash customer:payment_received"),
        ("pay assign reassign assign",        {},   f"{PAID} d1:collect_no_cash d2:collect_no_cash"),
        ("assign accept pick_up deliver",     CASH, ""),
        ("cancel",                            {},   "customer:order_canceled"),
        ("assign cancel",                     CASH, "r1:stop_work d1:stop_work customer:order_canceled"),
        ("pay reject",                        {},   f"{PAID} {REFUNDED}"),
        ("pay assign cancel",                 {},   f"{PAID} d1:collect_no_cash r1:stop_work d1:stop_work {REFUNDED}"),
        ("pay assign report_closed",          {},   f"{PAID} d1:collect_no_cash r1:stop_work {REFUNDED}"),
        ("debit_wallet reject", {"wallet": 55_000}, f"{PAID} {BACK_IN_WALLET}"),
    ],
)  # fmt: skip
def test_who_is_told_what(marketplace, steps, terms, notices):
    marketplace.platform.confirms_by_callback = True
    order = marketplace.play(steps, **terms)
    marketplace.wait(seconds=40)

    assert told(order) == notices


def test_drivers_hear_once_of_an_order_accepted_by_either_status(marketplace):
    order = marketplace.play("pay")
    order.accept("processing")
    order.accept("handover")

    assert told(order) == f"{PAID} drivers:order_available"


def test_a_silent_restaurant_is_warned_and_then_told_to_stop(marketplace):
    order = marketplace.play("pay")
    marketplace.wait(minutes=7)

    assert told(order) == f"{PAID} r1:order_unanswered r1:stop_work {REFUNDED}"
    assert said(order, "stop_work").endswith("by the platform: the restaurant did not answer in time")
    assert [m.notice.name for m in messages(order) if m.overtaken] == ["order_awaits_answer", "order_unanswered"]


@pytest.mark.parametrize(
    ("due_in_minutes", "steps", "wait_minutes", "then"),
    [
        (120, "pay",        89, ""),
        (120, "pay",        91, " r1:order_awaits_answer"),
        (120, "pay accept", 91, " drivers:order_available"),
        (10,  "pay",        2,  ""),
    ],
)  # fmt: skip
def test_a_scheduled_order_is_announced_again_when_its_clock_starts(
    marketplace, due_in_minutes, steps, wait_minutes, then
):
    order = marketplace.play(steps, schedule_at_ms=marketplace.clock.now_ms + due_in_minutes * MINUTE)
    marketplace.wait(minutes=wait_minutes)

    assert told(order) == f"r1:scheduled_order_paid customer:payment_received{then}"


def test_a_customer_hears_of_a_failed_payment_and_of_one_that_came_too_late(marketplace):
    order = marketplace.place()
    gateway_order = order.check_out()
    order.pay(gateway_order, outcome="failed")
    order.cancel("customer")
    order.pay(gateway_order)
    marketplace.wait(minutes=1)

    assert (
        told(order) == "customer:payment_failed customer:order_canceled customer:payment_returning customer:refund_sent"
    )


def test_a_customer_learns_where_and_when_each_part_returns(marketplace):
    marketplace.platform.confirms_by_callback = True
    marketplace.fail(REFUND, "fail_later")
    order = marketplace.play("pay reject", wallet=5000, wallet_refund_consent=True)
    marketplace.wait(days=15)

    assert said(order, "order_canceled_refund_and_wallet").endswith(
        "₹500.00 will return to the way you paid, usually within 10 working days, and ₹50.00 to your wallet shortly."
    )
    assert said(order, "refunded_to_wallet").endswith("₹500.00 is in your wallet now.")


def test_a_customer_hears_once_of_each_partial_refund(marketplace):
    marketplace.platform.confirms_by_callback = True
    order = marketplace.play("pay accept assign deliver", wallet=5000)
    before = told(order)
    for paise in (10_000, 41_000):
        order.refund(paise)
        marketplace.wait(minutes=1)

    new = [(m.notice.name, m.notice.values["amount"]) for m in messages(order)[len(before.split()) :]]
    assert sorted(new) == [
        ("partial_refund", "₹100.00"),
        ("partial_refund", "₹400.00"),
        ("refund_sent", "₹100.00"),
        ("refund_sent", "₹400.00"),
        ("wallet_part_returned", "₹10.00"),
    ]


ONLINE = "will return to the way you paid, usually within 10 working days"


@pytest.mark.parametrize(
    ("refunded", "charge", "name", "ending"),
    [
        (0, 10_000, "charge", f"charge is ₹100.00. ₹400.00 {ONLINE}. ₹50.00 will return to your wallet shortly."),
        (0, 52_000, "charge", "charge is ₹520.00. ₹30.00 will return to your wallet shortly."),
        (20_000, 35_000, "charge", "charge is ₹350.00, so nothing will be refunded."),
        (20_000, 0, "refund_and_wallet", f"₹300.00 {ONLINE}, and ₹50.00 to your wallet shortly."),
        (55_000, 0, "refunded_earlier", "has been refunded already, or is on its way."),
    ],
)
def test_a_cancellation_names_only_what_is_still_to_return(marketplace, refunded, charge, name, ending):
    order = marketplace.play("pay accept", wallet=5000)
    if refunded:
        order.refund(refunded)
    order.cancel(charge_paise=charge)

    assert said(order, f"order_canceled_{name}").endswith(ending)


def test_a_payee_hears_of_a_payout_only_once_the_bank_has_paid_it(marketplace):
    marketplace.play("pay accept assign deliver", wallet=10_000)
    restaurant = marketplace.restaurant
    restaurant.pay_out(method="bank_file")
    assert told(restaurant) == ""

    for word in ({"utr": "UTR123456"}, {"utr": "UTR123456"}, {"utr": "UTR123456", "error": "closed"}):
        restaurant.confirm_payout(10_000, **word)

    assert said(restaurant, "payout_sent") == "₹100.00 is on its way to your bank account. Reference: UTR123456"
    assert said(restaurant, "payout_returned").startswith("₹100.00 of a payout to you was returned")


def test_a_customer_is_reached_at_the_latest_contacts_and_never_sees_the_split(marketplace):
    order = marketplace.place(contacts_ref="first").change(contacts_ref="second").play("pay assign cancel")
    marketplace.wait(minutes=1)
    notices = [message.notice for message in messages(order) if message.notice.to == "customer"]

    assert {notice.contacts_ref for notice in notices} == {"second"}
    assert {value for notice in notices for value in notice.values.values() if "₹" in value} == {"₹550.00"}


@pytest.mark.parametrize(
    ("status", "notices"),
    [("pending", "r1:order_awaits_answer d1:collect_no_cash"), ("confirmed", "d1:collect_no_cash"), ("delivered", "")],
)
def test_an_adopted_order_repeats_nothing_that_is_past(marketplace, status, notices):
    assert told(adopt(begun_elsewhere(marketplace), status, "drivers/d1")) == notices


def test_a_payee_is_told_what_to_fix(marketplace):
    unready = marketplace.payee("restaurants/r2").put(problem="the IFSC is not valid")
    marketplace.driver.becomes("suspended")

    assert said(unready, "account_action_required").endswith("the IFSC is not valid")
    assert told(marketplace.driver) == "d1:account_rejected"


@pytest.mark.parametrize(("days", "is_told_to_the_first"), [(6, True), (8, False)])
def test_changing_the_contacts_first_does_not_divert_that_warning(marketplace, days, is_told_to_the_first):
    restaurant, first = marketplace.restaurant, marketplace.restaurant.account.profile_ref
    restaurant.put(profile_ref="other contacts")
    marketplace.wait(days=days)
    restaurant.put("000987654321")

    (event,) = restaurant.events("bank_change_requested")
    assert event.details["earlier_profile_ref"] == (first if is_told_to_the_first else "other contacts")


def test_a_change_of_bank_is_told_to_the_earlier_contact(marketplace):
    earlier = marketplace.restaurant.account.profile_ref
    marketplace.restaurant.put("000999994321")
    (message,) = messages(marketplace.restaurant)

    assert message.notice.contacts_ref == earlier != marketplace.restaurant.account.profile_ref
    assert "ending 4321" in said(marketplace.restaurant, "bank_change_requested")
