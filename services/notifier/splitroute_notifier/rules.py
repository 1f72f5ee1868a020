"""Follows a key's events, so that each notice is given once, and only while it is true. Pure.

Only a decision's last event has a snapshot, so events wait for it, and are judged by how the decision left things.
"""

import msgspec
from msgspec.structs import replace

from splitroute_notifier.notice import CUSTOMER, Notice, Order
from splitroute_notifier.occasions import ORDER_RULES, PAYEE_RULES
from splitroute_schemas.events import PaymentEvent, is_payee_key
from splitroute_schemas.record import Record

_TOLD_MAX = 100
_OVER = ("canceled", "delivered", "failed")
_ORDERS = msgspec.json.Decoder(Order)


class Memory(Record, kw_only=True):
    contacts_ref: str = ""
    undecided: list[PaymentEvent] = []
    told: list[str] = []


def concerns(memory: Memory, event: PaymentEvent) -> bool:
    return event.name in ORDER_RULES or event.name in PAYEE_RULES or bool(event.snapshot and memory.undecided)


def follow(memory: Memory, event: PaymentEvent) -> tuple[Memory, list[Notice]]:
    """What to remember after the event, and whom to tell what."""
    if is_payee_key(event.key):
        return memory, [PAYEE_RULES[event.name](event)] if event.name in PAYEE_RULES else []
    contacts_ref = event.details.get("contacts_ref", memory.contacts_ref)
    events = memory.undecided + ([replace(event, postings=[], snapshot="")] if event.name in ORDER_RULES else [])
    if not event.snapshot:
        return replace(memory, contacts_ref=contacts_ref, undecided=events), []
    order, told, notices = _ORDERS.decode(event.snapshot), list(memory.told), []
    adopted = any(each.name == "order_adopted" for each in events)
    for notice in (notice for each in events for rule in ORDER_RULES[each.name] for notice in rule(each, order)):
        # The system that took an adopted order's payment has told the customer of it.
        if notice.id not in told and is_true(notice, order) and not (adopted and notice.to == CUSTOMER):
            told.append(notice.id)
            notice.contacts_ref = contacts_ref if notice.to == CUSTOMER else ""
            notice.restaurant, notice.values["number"] = order.restaurant, order.number
            notices.append(notice)
    return Memory(contacts_ref=contacts_ref, told=told[-_TOLD_MAX:]), notices


def is_true(notice: Notice, order: Order) -> bool:
    match notice.name:
        case "order_awaits_answer" | "scheduled_order_paid" | "order_unanswered":
            return order.order_status == "pending"
        case "order_available":
            return order.fulfilment == "delivery" and not order.driver and order.order_status not in _OVER
        case "collect_no_cash":
            return notice.to == order.driver and order.order_status not in _OVER
        case "payment_failed":
            return not order.paid_at and order.order_status != "canceled"
    return True


def overtaken(notices: list[Notice], event: PaymentEvent) -> set[str]:
    """The ids of those notices that the event has made untrue."""
    if not (notices and event.snapshot) or is_payee_key(event.key):
        return set()
    order = _ORDERS.decode(event.snapshot)
    return {notice.id for notice in notices if not is_true(notice, order)}
