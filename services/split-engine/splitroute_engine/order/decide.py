"""One input to an order: record what it says, then work out what the order needs next."""

from collections.abc import Callable
from itertools import chain
from typing import Any

from splitroute_engine import work
from splitroute_engine.order import (
    adoption,
    ageing,
    capture,
    checkout,
    clawback,
    confirmation,
    delivery,
    disputes,
    dues,
    failed_refund,
    gateway,
    mailbox,
    parts,
    placing,
    refund,
    tips,
    transfers,
    wallet,
)
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.state import Order
from splitroute_engine.order.view import describe, payment_status
from splitroute_engine.turn import Answer, BrokenInvariant
from splitroute_schemas import commands, finance
from splitroute_schemas.calls import CallResult
from splitroute_schemas.messages import DebtAnswer
from splitroute_schemas.news import GatewayNews, TimerFired
from splitroute_schemas.operations import RetryNow
from splitroute_schemas.record import Record

RULES: dict[type[Record], Callable[[OrderTurn, Any], None]] = {
    commands.PlaceOrder: placing.place,
    commands.AdoptOrder: adoption.adopt,
    commands.StartCheckout: checkout.start,
    commands.ConfirmSignature: capture.confirm_signature,
    commands.ConfirmWalletDebit: wallet.confirm_debit,
    commands.ConfirmWalletCredit: wallet.confirm_credit,
    commands.Accept: confirmation.accept,
    commands.Reject: confirmation.reject,
    commands.Cancel: confirmation.cancel,
    commands.ReportRestaurantClosed: confirmation.report_closed,
    commands.BackfillConfirmation: confirmation.backfill,
    commands.AssignDriver: delivery.assign_driver,
    commands.PickUp: delivery.pick_up,
    commands.Deliver: delivery.deliver,
    commands.CloseUndelivered: delivery.close_undelivered,
    commands.RetryRefund: failed_refund.retry,
    commands.MarkManuallyRefunded: failed_refund.mark_manually_refunded,
    finance.RefundPart: parts.refund_part,
    finance.Compensate: parts.compensate,
    finance.AddTip: tips.add,
    finance.AssignDispute: disputes.assign,
    DebtAnswer: clawback.recover_debt,
    RetryNow: lambda turn, _command: work.hasten(turn),
    GatewayNews: gateway.apply_webhook,
    CallResult: gateway.apply_result,
    TimerFired: lambda _turn, _timer: None,
}
# These have to ask the gateway first, so their own rules answer them.
_ANSWERED_LATER = (commands.StartCheckout, commands.AdoptOrder, commands.MarkManuallyRefunded, finance.AddTip)


def decide_order(order: Order, given: Record, now_ms: int) -> OrderTurn:
    """Changes `order` in place."""
    turn = OrderTurn(order, now_ms)
    if isinstance(given, commands.Command) and given.caller.command_id:
        mailbox.receive(turn, given, _apply)
    else:
        _apply(turn, given)
    if order.adopting:
        adoption.pursue(turn)
        return turn
    if isinstance(given, RetryNow):
        given = TimerFired(at_ms=now_ms, gate=given.gate)
    _advance(turn, given if isinstance(given, TimerFired) else None)
    _check(order)
    if not turn.is_booked():
        turn.emit("books_adjusted")
    if (status := payment_status(order)) != order.announced_status:
        order.announced_status = status
        (turn.last_event or turn.emit("payment_status_changed")).details["payment_status"] = status
    dues.tell(turn)
    ageing.watch(turn)
    if turn.succeeded or turn.last_event:
        view = describe(order)
        if turn.last_event:
            turn.last_event.snapshot = view.decode()
        turn.outputs.extend(Answer(caller, commands.Reply(data=view)) for caller in turn.succeeded)
    return turn


def _apply(turn: OrderTurn, given: Record) -> None:
    RULES[type(given)](turn, given)
    if isinstance(given, commands.Command) and not isinstance(given, _ANSWERED_LATER):
        turn.succeeded.append(given.caller)


def _advance(turn: OrderTurn, timer: TimerFired | None) -> None:
    order = turn.state
    wallet.notice_payment(turn)
    mailbox.try_again(turn, _apply)
    confirmation.watch_the_clock(turn, timer)
    if timer:  # it may have canceled the order, or waived the answer that a command waits for
        mailbox.try_again(turn, _apply)
    capture.plan(turn)
    transfers.plan(turn)
    clawback.plan(turn)
    disputes.plan(turn)
    refund.plan(turn)
    failed_refund.plan(turn)
    wallet.plan(turn)
    while True:
        needs = chain(
            checkout.needs(order),
            capture.needs(order, turn.now_ms),
            transfers.needs(order),
            refund.needs(order),
            failed_refund.needs(order),
            wallet.needs(order),
            tips.needs(order),
            disputes.needs(order),
        )
        work.pursue(turn, needs, order.policy.timing)
        if not transfers.schedule_twin_check(order):
            return


def _check(order: Order) -> None:
    for share in order.shares:
        if share.earned and not order.is_picked_up:
            raise BrokenInvariant(f"the {share.kind} share is earned on an order that is {order.status}")
    standing = [(t.kind, t.source) for t in order.transfers if t.role == "share"]
    if len(standing) != len(set(standing)):
        raise BrokenInvariant("a share has two transfers")
