"""The restaurant's answer, and every way in which an order is canceled."""

from splitroute_engine.order import checkout, parts
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.state import Order
from splitroute_engine.turn import Refusal
from splitroute_schemas.commands import Accept, BackfillConfirmation, Cancel, Reject, ReportRestaurantClosed
from splitroute_schemas.news import TimerFired
from splitroute_schemas.policy import MINUTE_MS, Gate
from splitroute_schemas.refusals import RESTAURANT_NEEDED

_DRIVER = "deliveryman"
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
    if order.is_under_way:
        raise Refusal("ALREADY_ACCEPTED", "the order was already accepted: cancel it instead")
    order.answer, order.answer_reason, order.answered_ms = "no", command.reason, turn.now_ms
    turn.emit("restaurant_rejected", reason=command.reason)
    cancel_order(turn, "restaurant", command.reason)


def cancel(turn: OrderTurn, command: Cancel) -> None:
    order, by = turn.state, _DRIVER if command.by == "driver" else command.by
    if order.is_canceled:
        if order.canceled_by == by and command.charge_paise == order.charge_online_paise + order.charge_wallet_paise:
            return
        raise Refusal("ORDER_CANCELED", f"the order was already canceled by the {order.canceled_by}")
    if order.is_picked_up:
        raise Refusal(
            "CANCEL_AFTER_PICKUP",
            "an order cannot be canceled after pickup: settle the dispute by a refund, or close the order",
        )
    if command.by == "driver" and not order.is_cash:
        raise Refusal("DRIVER_CANCEL_BLOCKED", "a driver cannot cancel an order that is paid online")
    if command.by == "customer" and order.is_under_way and not command.charge_paise:
        raise Refusal("ALREADY_ACCEPTED", "a customer cannot cancel once the restaurant has accepted")
    if command.charge_paise:
        parts.keep_charge(order, command.charge_paise)
    cancel_order(turn, by, command.reason)


def report_closed(turn: OrderTurn, command: ReportRestaurantClosed) -> None:
    order, restaurant = turn.state, command.restaurant
    if command.driver_id != order.driver_id:
        raise Refusal("NOT_YOUR_ORDER", "only the assigned driver can report the restaurant closed", "driver_id")
    if order.canceled_by == _DRIVER:
        return
    if order.is_canceled or order.is_picked_up or not order.paid_ms:
        raise Refusal("CANNOT_REPORT_CLOSED", "only a paid order that is still to be picked up can be reported")
    if restaurant is None or restaurant.payee_id != order.terms.restaurant_id:
        raise Refusal(RESTAURANT_NEEDED, order.terms.restaurant_id)
    cancel_order(turn, _DRIVER, command.reason)
    if restaurant.available:
        order.admin_review = True
        turn.alert("restaurant_reported_closed", "a driver found the restaurant closed while it was shown as open")


def backfill(turn: OrderTurn, command: BackfillConfirmation) -> None:
    order = turn.state
    if order.is_under_way and not order.answer and order.paid_ms and not must_answer(order, command.gate):
        order.answer, order.answer_reason, order.answered_ms = "yes", "backfilled", order.paid_ms
        turn.emit("confirmation_backfilled")


def must_answer(order: Order, gate: Gate) -> bool:
    return gate.enabled and not order.answer_waived and (order.paid_ms or order.placed_ms) >= gate.from_ms


def cancel_order(turn: OrderTurn, by: str, reason: str) -> None:
    order = turn.state
    order.status, order.canceled_by, order.cancel_reason = "canceled", by, reason
    if order.awaiting_checkout:
        checkout.supersede(turn, "ORDER_CANCELED", "the order is canceled")
    turn.emit("order_canceled", order.charge_online_paise + order.charge_wallet_paise, by=by, reason=reason)
    if order.driver_id and order.paid_ms:
        turn.emit("driver_compensation_manual_review", driver_id=order.driver_id, reason=reason)


def require_paid(order: Order) -> None:
    if order.is_canceled:
        raise Refusal("ORDER_CANCELED", "the order is canceled")
    if not order.paid_ms and not order.is_cash:
        raise Refusal("NOT_PAID", "the order's payment has not been captured")


def watch_the_clock(turn: OrderTurn, timer: TimerFired | None) -> None:
    """Only a timer acts. It joins the inbox behind every answer given in time, however far behind we are."""
    order, policy = turn.state, turn.state.policy
    if order.status != "pending" or order.is_cash or order.answer_waived:
        return
    if not order.paid_ms:
        start_ms = max([order.placed_ms, *(started.created_ms for started in order.checkouts)])
        _cancel_at(turn, start_ms + policy.unpaid_expiry_ms, timer, "the order was not paid in time")
        return
    if timer and not must_answer(order, timer.gate):
        order.answer_waived = True
        turn.emit("confirmation_waived")
        return
    start_ms = max(order.paid_ms, order.terms.schedule_at_ms - policy.schedule_lead_ms)
    if start_ms > order.paid_ms and not (order.clock_started or order.warned) and _has_rung(turn, start_ms, timer):
        order.clock_started = True
        turn.emit("answer_clock_started")
    if not order.warned and _has_rung(turn, start_ms + policy.answer_warning_ms, timer):
        order.warned = True
        turn.emit("restaurant_unanswered_warning_sent")
    _cancel_at(turn, start_ms + policy.answer_timeout_ms, timer, "the restaurant did not answer in time")


def _cancel_at(turn: OrderTurn, deadline_ms: int, timer: TimerFired | None, reason: str) -> None:
    order = turn.state
    if not _has_rung(turn, max(deadline_ms, order.grace_until_ms), timer):
        return
    if turn.now_ms > deadline_ms + _OUTAGE_MS and order.grace_until_ms < deadline_ms:
        order.grace_until_ms = turn.now_ms + order.policy.answer_timeout_ms
        turn.emit("deadline_extended")
        turn.wake_at(order.grace_until_ms)
    else:
        cancel_order(turn, "system", reason)


def _has_rung(turn: OrderTurn, due_ms: int, timer: TimerFired | None) -> bool:
    if timer is None:
        turn.wake_at(due_ms)
    return timer is not None and turn.reached(due_ms)
