"""The restaurant's answer, and every way in which an order is canceled."""

from splitroute_engine.order import checkout
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.state import Order
from splitroute_engine.turn import Refusal
from splitroute_schemas.commands import Accept, Cancel, Reject
from splitroute_schemas.policy import MINUTE_MS

_KITCHEN_STEPS = ("pending", "confirmed", "processing", "handover")
# A timer this late means that we were down, and so nobody could have paid or answered.
_OUTAGE_MS = MINUTE_MS


def accept(turn: OrderTurn, command: Accept) -> None:
    order = turn.state
    require_paid(order)
    if order.is_picked_up or _KITCHEN_STEPS.index(command.status) <= _KITCHEN_STEPS.index(order.status):
        return
    order.status = command.status
    if order.answer:
        turn.emit("order_progressed", status=command.status)
    else:
        order.answer, order.answered_ms = "yes", turn.now_ms
        turn.emit("restaurant_accepted", status=command.status)


def reject(turn: OrderTurn, command: Reject) -> None:
    order = turn.state
    if order.answer == "no":
        return
    require_paid(order)
    if order.answer:
        raise Refusal("ALREADY_ACCEPTED", "the order was already accepted: cancel it instead")
    order.answer, order.answered_ms = "no", turn.now_ms
    turn.emit("restaurant_rejected", reason=command.reason)
    cancel_order(turn, "restaurant", command.reason)


def cancel(turn: OrderTurn, command: Cancel) -> None:
    order = turn.state
    if order.is_canceled:
        if order.canceled_by == command.by:
            return
        raise Refusal("ORDER_CANCELED", f"the order was already canceled by the {order.canceled_by}")
    if order.is_picked_up:
        raise Refusal("CANCEL_AFTER_PICKUP", "an order cannot be canceled after pickup: settle it as a dispute")
    if command.by == "customer" and order.answer:
        raise Refusal("ALREADY_ACCEPTED", "a customer cannot cancel once the restaurant has accepted")
    cancel_order(turn, command.by, command.reason)


def cancel_order(turn: OrderTurn, by: str, reason: str) -> None:
    order = turn.state
    order.status, order.canceled_by, order.cancel_reason = "canceled", by, reason
    if order.awaiting_checkout:
        checkout.supersede(turn, "ORDER_CANCELED", "the order is canceled")
    turn.emit("order_canceled", by=by, reason=reason)
    if order.driver_id and order.paid_ms:
        turn.emit("driver_compensation_manual_review", driver_id=order.driver_id, reason=reason)


def require_paid(order: Order) -> None:
    if order.is_canceled:
        raise Refusal("ORDER_CANCELED", "the order is canceled")
    if not order.paid_ms and not order.is_cash:
        raise Refusal("NOT_PAID", "the order's payment has not been captured")


def watch_the_clock(turn: OrderTurn, *, timer_fired: bool) -> None:
    """Only a timer cancels. It joins the inbox behind every answer given in time, however far behind we are."""
    order, policy = turn.state, turn.state.policy
    if order.status != "pending" or order.is_cash:
        return
    if order.paid_ms:
        start_ms = max(order.paid_ms, order.terms.schedule_at_ms - policy.schedule_lead_ms)
        wait_ms, reason = policy.answer_timeout_ms, "the restaurant did not answer in time"
        if not order.warned and turn.reached(start_ms + policy.answer_warning_ms):
            order.warned = True
            turn.emit("restaurant_unanswered_warning_sent")
    else:
        start_ms = max([order.placed_ms, *(started.created_ms for started in order.checkouts)])
        wait_ms, reason = policy.unpaid_expiry_ms, "the order was not paid in time"
    due_ms = max(start_ms + wait_ms, order.grace_until_ms)
    if not timer_fired or turn.now_ms < due_ms:
        turn.wake_at(due_ms)
    elif turn.now_ms > due_ms + _OUTAGE_MS and order.grace_until_ms < start_ms + wait_ms:
        order.grace_until_ms = turn.now_ms + policy.answer_timeout_ms
        turn.emit("deadline_extended")
        turn.wake_at(order.grace_until_ms)
    else:
        cancel_order(turn, "system", reason)
