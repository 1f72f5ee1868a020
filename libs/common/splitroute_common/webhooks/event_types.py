"""The webhook events that we act on."""

from typing import Literal, NamedTuple

Subject = Literal["payment", "transfer", "refund", "dispute", "settlement", "account", "merchant_product"]


class EventType(NamedTuple):
    """`subject` is the payload's main entity. `statuses` are those that agree with the event; if empty, any does.

    An entity can have moved on by the time the body is written, so later statuses agree too.
    """

    subject: Subject
    statuses: tuple[str, ...] = ()


_CAPTURE = EventType("payment", ("captured", "refunded"))
_BY_NAME = {
    "payment.authorized": EventType("payment", ("authorized", "captured", "refunded")),
    "payment.captured": _CAPTURE,
    "order.paid": _CAPTURE,
    "payment.failed": EventType("payment", ("failed",)),
    "transfer.processed": EventType("transfer", ("processed", "partially_reversed", "reversed")),
    "transfer.failed": EventType("transfer", ("failed",)),
    "refund.created": EventType("refund"),
    "refund.speed_changed": EventType("refund"),
    "refund.processed": EventType("refund", ("processed",)),
    "refund.failed": EventType("refund", ("failed",)),
    "payment.dispute.under_review": EventType("dispute", ("under_review", "won", "lost", "closed")),
    "payment.dispute.won": EventType("dispute", ("won",)),
    "payment.dispute.lost": EventType("dispute", ("lost",)),
    "payment.dispute.closed": EventType("dispute", ("closed",)),
    "settlement.processed": EventType("settlement", ("processed",)),
}
# The first prefix that fits decides.
_BY_PREFIX = {
    "payment.dispute.": EventType("dispute"),
    "product.route.": EventType("merchant_product"),
    "account.app.": None,
    "account.": EventType("account"),
}


def handled_type(event: str) -> EventType | None:
    return _BY_NAME.get(event) or next((kind for prefix, kind in _BY_PREFIX.items() if event.startswith(prefix)), None)


def is_capture(event_type: EventType) -> bool:
    return event_type is _CAPTURE
