"""Whom each event is an occasion to tell, and what. Pure.

To tell people of another event, add its rule to a table below, and its kind and template.
"""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from splitroute_common.clock import ms_of
from splitroute_common.rupees import ist, rupees
from splitroute_notifier.notice import CUSTOMER, DRIVERS, Notice, Order
from splitroute_schemas.events import PaymentEvent

_VALUE_CHARACTERS_MAX = 255
_CANCELERS = {"customer": "the customer", "restaurant": "the restaurant", "deliveryman": "the driver"}


def _notice(name: str, to: str, event: PaymentEvent, once_for: str = "", **values: str) -> Notice:
    values = {field: value[:_VALUE_CHARACTERS_MAX] for field, value in values.items()}
    return Notice(name=name, to=to, occurrence=once_for or str(event.sequence), at_ms=event.at_ms, values=values)


Rule = Callable[[PaymentEvent, Order], Iterator[Notice]]


def _restaurant(name: str) -> Rule:
    def rule(event: PaymentEvent, order: Order) -> Iterator[Notice]:
        yield _notice(name, order.restaurant, event)

    return rule


def _customer(name: str) -> Rule:
    def rule(event: PaymentEvent, _: Order) -> Iterator[Notice]:
        if event.amount_paise:
            yield _notice(name, CUSTOMER, event, event.reference, amount=rupees(event.amount_paise))

    return rule


def _paid_order(event: PaymentEvent, order: Order) -> Iterator[Notice]:
    if order.schedule_at:
        yield _notice("scheduled_order_paid", order.restaurant, event, due=ist(ms_of(order.schedule_at)))
    else:
        yield _notice("order_awaits_answer", order.restaurant, event)


def _order_available(event: PaymentEvent, order: Order) -> Iterator[Notice]:
    yield _notice("order_available", DRIVERS, event, zone=order.zone or "")


def _collect_no_cash(event: PaymentEvent, order: Order) -> Iterator[Notice]:
    if order.driver and order.paid_at and order.payment_method == "online":
        yield _notice("collect_no_cash", order.driver, event, once_for="order")


def _canceled(event: PaymentEvent, order: Order) -> Iterator[Notice]:
    by = event.details["by"]
    why = {"canceled_by": _CANCELERS.get(by, "the platform"), "reason": event.details["reason"]}
    # A restaurant never hears of an online order that was not paid.
    if by != "restaurant" and (order.paid_at or order.payment_method != "online"):
        yield _notice("stop_work", order.restaurant, event, **why)
    if by != "deliveryman" and order.driver:
        yield _notice("stop_work", order.driver, event, **why)
    # The customer has been told of the partial refunds. A charge is kept from the online payment first.
    online = order.captured_amount_paise - sum(part.online_paise for part in order.partial_refunds)
    wallet = order.amounts.wallet - sum(part.wallet_paise for part in order.partial_refunds) if order.paid_at else 0
    charge = event.amount_paise
    online, wallet = max(online - charge, 0), wallet - max(charge - online, 0)
    ways = "_and".join(way for way, paise in (("_refund", online), ("_wallet", wallet)) if paise)
    ending = "_charge" if charge else ways or ("_refunded_earlier" if order.partial_refunds else "")
    amounts = {"amount": online, "wallet_amount": wallet, "charge": charge}
    why |= {name: rupees(paise) for name, paise in amounts.items() if paise}
    why |= {"canceled_by": "you"} if by == "customer" else {}
    yield _notice(f"order_canceled{ending}", CUSTOMER, event, **why)


def _partial_refund(event: PaymentEvent, order: Order) -> Iterator[Notice]:
    """The wallet's part is told when it is credited, which takes a moment. Staff's reason is not for the customer."""
    if online := order.partial_refunds[-1].online_paise:
        yield _notice("partial_refund", CUSTOMER, event, amount=rupees(online))


def _refund_sent(event: PaymentEvent, _: Order) -> Iterator[Notice]:
    when = "within minutes" if event.details.get("speed") == "instant" else "within 10 working days"
    amount, refund_id = rupees(event.amount_paise), event.reference
    yield _notice("refund_sent", CUSTOMER, event, refund_id, amount=amount, when=when, reference=refund_id)


def _refunded_by_hand(event: PaymentEvent, _: Order) -> Iterator[Notice]:
    yield _notice("refunded_by_hand", CUSTOMER, event, amount=rupees(event.amount_paise))


def _account_in_trouble(event: PaymentEvent) -> Notice:
    return _notice(event.name, event.key, event, reason=event.details["message"])


def _bank_change_requested(event: PaymentEvent) -> Notice:
    notice = _notice(event.name, event.key, event, bank_last4=event.details["bank_last4"])
    return replace(notice, contacts_ref=event.details.get("earlier_profile_ref", ""))


def _payout_sent(event: PaymentEvent) -> Notice:
    reference = event.details["utr"] or event.reference
    return _notice("payout_sent", event.key, event, amount=rupees(event.amount_paise), reference=reference)


def _payout_returned(event: PaymentEvent) -> Notice:
    """Only after it was told as sent. A payout that fails before that is for the platform to put right."""
    return _notice("payout_returned", event.key, event, amount=rupees(int(event.details["returned_paise"])))


_PAID = (_paid_order, _collect_no_cash, _customer("payment_received"))
ORDER_RULES: dict[str, tuple[Rule, ...]] = {
    # These three only name the customer's contacts.
    "order_placed": (),
    "order_changed": (),
    "order_adopted": (),
    "payment_captured": _PAID,
    "paid_from_wallet": _PAID,
    "payment_failed": (_customer("payment_failed"),),
    "duplicate_capture": (_customer("payment_returning"),),
    "late_capture_on_canceled_order": (_customer("payment_returning"),),
    "payment_amount_mismatch": (_customer("payment_returning"),),
    "answer_clock_started": (_restaurant("order_awaits_answer"),),
    "restaurant_unanswered_warning_sent": (_restaurant("order_unanswered"),),
    "restaurant_accepted": (_order_available,),
    "driver_assigned": (_collect_no_cash,),
    "driver_reassigned": (_collect_no_cash,),
    "order_canceled": (_canceled,),
    "partial_refund_requested": (_partial_refund,),
    "refund_processed": (_refund_sent,),
    "wallet_refund_fallback": (_customer("refunded_to_wallet"),),
    "wallet_credited": (_customer("wallet_part_returned"),),
    "admin_manual_refund": (_refunded_by_hand,),
}
PAYEE_RULES: dict[str, Callable[[PaymentEvent], Notice]] = {
    "account_action_required": _account_in_trouble,
    "account_rejected": _account_in_trouble,
    "bank_change_requested": _bank_change_requested,
    "payout_paid": _payout_sent,
    "payout_paid_after_failing": _payout_sent,
    "payout_returned": _payout_returned,
}
