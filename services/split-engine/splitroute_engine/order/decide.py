"""One input to an order: record what it says, then work out what the order needs next."""

from collections.abc import Callable
from itertools import chain
from typing import Any

from splitroute_engine import work
from splitroute_engine.order import (
    capture,
    checkout,
    confirmation,
    delivery,
    gateway,
    placing,
    refund,
    transfers,
    wallet,
)
from splitroute_engine.order.postings import OPEN_ACCOUNTS, OrderTurn
from splitroute_engine.order.shares import stands_for_share
from splitroute_engine.order.state import Order
from splitroute_engine.order.view import describe, payment_status
from splitroute_engine.turn import Answer, BrokenInvariant
from splitroute_schemas import commands
from splitroute_schemas.calls import CallResult
from splitroute_schemas.news import GatewayNews, TimerFired
from splitroute_schemas.policy import DAY_MS
from splitroute_schemas.record import Record

KEEP_SETTLED_MS = 200 * DAY_MS

RULES: dict[type[Record], Callable[[OrderTurn, Any], None]] = {
    commands.PlaceOrder: placing.place,
    commands.StartCheckout: checkout.start,
    commands.ConfirmSignature: capture.confirm_signature,
    commands.ConfirmWalletDebit: wallet.confirm_debit,
    commands.ConfirmWalletCredit: wallet.confirm_credit,
    commands.Accept: confirmation.accept,
    commands.Reject: confirmation.reject,
    commands.Cancel: confirmation.cancel,
    commands.AssignDriver: delivery.assign_driver,
    commands.PickUp: delivery.pick_up,
    commands.Deliver: delivery.deliver,
    GatewayNews: gateway.apply_webhook,
    CallResult: gateway.apply_result,
    TimerFired: lambda _turn, _timer: None,
}


def decide_order(order: Order, given: Record, now_ms: int) -> OrderTurn:
    """Changes `order` in place."""
    turn, status_before = OrderTurn(order, now_ms), payment_status(order) if order.sequence else "unpaid"
    RULES[type(given)](turn, given)
    _advance(turn, timer_fired=isinstance(given, TimerFired))
    if not turn.is_booked():
        turn.emit("books_adjusted")
    if (status := payment_status(order)) != status_before:
        (turn.last_event or turn.emit("payment_status_changed")).details["payment_status"] = status
    _check(order)
    if not turn.due_ms and _is_settled(order):
        turn.deleted = turn.reached(order.updated_ms + KEEP_SETTLED_MS)

    # A checkout is answered with its Razorpay order, whenever that exists.
    caller = given.caller if isinstance(given, commands.Command) and type(given) is not commands.StartCheckout else None
    if caller or turn.last_event:
        view = describe(order)
        if turn.last_event:
            turn.last_event.snapshot = view.decode()
        if caller:
            turn.outputs.append(Answer(caller, commands.Reply(data=view)))
    return turn


def _advance(turn: OrderTurn, *, timer_fired: bool) -> None:
    order = turn.state
    wallet.notice_payment(turn)
    confirmation.watch_the_clock(turn, timer_fired=timer_fired)
    transfers.plan(turn)
    refund.plan(turn)
    wallet.plan(turn)
    while True:
        needs = chain(
            checkout.needs(order),
            capture.needs(order, turn.now_ms),
            transfers.needs(order),
            refund.needs(order),
            wallet.needs(order),
        )
        work.pursue(turn, needs, order.policy.timing)
        if not transfers.schedule_twin_check(order):
            return


def _is_settled(order: Order) -> bool:
    owing = any(line.account in OPEN_ACCOUNTS for line in order.booked)
    return (order.is_canceled or order.is_complete) and not owing and not order.disputes


def _check(order: Order) -> None:
    for share in order.shares:
        if share.earned and (order.is_canceled or not order.is_picked_up):
            raise BrokenInvariant(f"the {share.kind} share is earned on an order that is {order.status}")
        if sum(t.kind == share.kind and stands_for_share(order, t) for t in order.transfers) > 1:
            raise BrokenInvariant(f"the {share.kind} share has two transfers")
