"""Every notice that a person can get. Each has a template of the same name."""

from typing import Literal, NamedTuple

from splitroute_schemas.policy import DAY_MS, HOUR_MS, MINUTE_MS

# A push to a topic needs no contact, so it has a lane of its own and does not wait for PostgreSQL.
Channel = Literal["push", "topic", "email", "sms"]


class Kind(NamedTuple):
    """After `lifetime_ms` it would mislead more than help. `values` are the names that its template may use."""

    channels: tuple[Channel, ...]
    lifetime_ms: int
    values: tuple[str, ...]


_AT_ONCE: tuple[Channel, ...] = ("push", "sms")
_EVERY_WAY: tuple[Channel, ...] = ("push", "email", "sms")
_ORDER = ("number", "restaurant")
_MONEY = (*_ORDER, "name", "amount")
_CANCELED = (*_ORDER, "name", "canceled_by", "reason")

KINDS = {
    # Restaurants and drivers
    "order_awaits_answer": Kind(_AT_ONCE, 5 * MINUTE_MS, (*_ORDER, "name")),
    "scheduled_order_paid": Kind(_AT_ONCE, HOUR_MS, (*_ORDER, "name", "due")),
    "order_unanswered": Kind(_AT_ONCE, 2 * MINUTE_MS, (*_ORDER, "name")),
    "order_available": Kind(("topic",), 10 * MINUTE_MS, (*_ORDER, "zone")),
    "collect_no_cash": Kind(("push",), HOUR_MS, (*_ORDER, "name")),
    "stop_work": Kind(_AT_ONCE, HOUR_MS, _CANCELED),
    "account_action_required": Kind(_EVERY_WAY, 3 * DAY_MS, ("name", "reason")),
    "account_rejected": Kind(_EVERY_WAY, 3 * DAY_MS, ("name", "reason")),
    "bank_change_requested": Kind(_EVERY_WAY, 3 * DAY_MS, ("name", "bank_last4")),
    "payout_sent": Kind(_EVERY_WAY, 3 * DAY_MS, ("name", "amount", "reference")),
    "payout_returned": Kind(_EVERY_WAY, 3 * DAY_MS, ("name", "amount")),
    # Customers
    "payment_received": Kind(_EVERY_WAY, DAY_MS, _MONEY),
    "payment_failed": Kind(_EVERY_WAY, 30 * MINUTE_MS, _MONEY),
    "payment_returning": Kind(_EVERY_WAY, DAY_MS, _MONEY),
    "order_canceled": Kind(_EVERY_WAY, DAY_MS, _CANCELED),
    "order_canceled_refund": Kind(_EVERY_WAY, DAY_MS, (*_CANCELED, "amount")),
    "order_canceled_wallet": Kind(_EVERY_WAY, DAY_MS, (*_CANCELED, "wallet_amount")),
    "order_canceled_refund_and_wallet": Kind(_EVERY_WAY, DAY_MS, (*_CANCELED, "amount", "wallet_amount")),
    "order_canceled_charge": Kind(_EVERY_WAY, DAY_MS, (*_CANCELED, "charge", "amount", "wallet_amount")),
    "order_canceled_refunded_earlier": Kind(_EVERY_WAY, DAY_MS, _CANCELED),
    "partial_refund": Kind(_EVERY_WAY, DAY_MS, _MONEY),
    "refund_sent": Kind(_EVERY_WAY, 3 * DAY_MS, (*_MONEY, "when", "reference")),
    "refunded_to_wallet": Kind(_EVERY_WAY, 3 * DAY_MS, _MONEY),
    "wallet_part_returned": Kind(_EVERY_WAY, 3 * DAY_MS, _MONEY),
    "refunded_by_hand": Kind(_EVERY_WAY, 3 * DAY_MS, _MONEY),
    # Admins
    "alert": Kind(("topic",), DAY_MS, ("alert", "about")),
    "alert_summary": Kind(("topic",), DAY_MS, ("count", "alerts")),
}
