"""What an admin can do about a refund that has failed: try again, or record that it was repaid by hand."""

from collections.abc import Iterator
from functools import partial

from splitroute_engine.order import refund
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.returns import open_failure, owed_paise
from splitroute_engine.order.state import Order, Payment
from splitroute_engine.turn import Answer, Refusal, Work
from splitroute_engine.work import Need
from splitroute_schemas.calls import CallResult, FetchRefunds
from splitroute_schemas.commands import MarkManuallyRefunded, Reply, RetryRefund

CHECK = "check_refunds"

_NOT_FAILED = "the order has no failed refund"


def retry(turn: OrderTurn, command: RetryRefund) -> None:
    order = turn.state
    payment = _failed_payment(order)
    if payment is None:
        if any(attempt.status == "failed" and not attempt.closed for attempt in order.refunds if attempt.receipt):
            return  # this is a repeat
        raise Refusal("REFUND_NOT_FAILED", _NOT_FAILED)
    if order.manual_refund:
        raise Refusal("REFUND_NOT_FAILED", "the refund is being closed by hand")
    turn.emit("admin_retry_refund", reference=payment.id, admin=command.admin)
    refund.request(turn, payment)


def mark_manually_refunded(turn: OrderTurn, command: MarkManuallyRefunded) -> None:
    order, failed = turn.state, _failed_payment(turn.state)
    if failed is not None and command.payment_id in ("", failed.id):
        if order.is_disputed(failed.id):
            raise Refusal("DISPUTE_OPEN", "the customer's bank may return the money itself: wait for the dispute")
        order.manual_refund = command
    elif any(payment.by_hand_paise and command.payment_id in ("", payment.id) for payment in order.payments):
        turn.succeeded.append(command.caller)
    else:
        raise Refusal("REFUND_NOT_FAILED", _NOT_FAILED)


def plan(turn: OrderTurn) -> None:
    command = turn.state.manual_refund
    if command and _failed_payment(turn.state) is None:
        _refuse(turn, "REFUND_AT_GATEWAY", "the gateway has a refund for this payment, so it must not be repaid")


def needs(order: Order) -> Iterator[Need]:
    if order.manual_refund and (payment := _failed_payment(order)):
        subject = f"{payment.id} {owed_paise(order, payment)}"
        yield Need(CHECK, subject, partial(FetchRefunds, payment_id=payment.id))


def concluded(turn: OrderTurn, work: Work, result: CallResult) -> None:
    """Called after the result's facts have been applied."""
    order, command, payment = turn.state, turn.state.manual_refund, _failed_payment(turn.state)
    if command is None or payment is None:
        return
    owed = owed_paise(order, payment)
    if result.outcome != "done":
        _refuse(turn, "GATEWAY_UNAVAILABLE", "Razorpay could not be asked about the payment's refunds: try again")
    elif work.subject != f"{payment.id} {owed}":
        _refuse(turn, "REFUND_AT_GATEWAY", "the gateway has refunded part of this payment: check the amount again")
    elif command.payment_id and (command.payment_id, command.amount_paise) != (payment.id, owed):
        _refuse(turn, "AMOUNT_CHANGED", f"what is owed is {owed} paise of {payment.id}: ask again with that amount")
    else:
        order.manual_refund = None
        payment.by_hand_paise += refund.repay(order, payment, "manual")
        approver = {"approved_by": command.approved_by} if command.approved_by else {}
        turn.emit("admin_manual_refund", owed, payment.id, admin=command.admin, notes=command.notes, **approver)
        turn.succeeded.append(command.caller)


def _failed_payment(order: Order) -> Payment | None:
    """The order's own payment comes first."""
    for payment in sorted(order.payments, key=lambda payment: payment.id != order.payment_id):
        if open_failure(order, payment):
            return payment
    return None


def _refuse(turn: OrderTurn, code: str, message: str) -> None:
    command, turn.state.manual_refund = turn.state.manual_refund, None
    assert command is not None
    turn.outputs.append(Answer(command.caller, Reply(code=code, message=message)))
