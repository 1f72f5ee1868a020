"""Applies what comes from Razorpay to an order: webhooks, and the results of our own calls."""

from splitroute_engine import work
from splitroute_engine.order import (
    adoption,
    capture,
    checkout,
    clawback,
    disputes,
    failed_refund,
    refund,
    tips,
    transfer_news,
    transfers,
    wallet,
)
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.source import Source
from splitroute_engine.order.state import Order
from splitroute_schemas.calls import CallResult
from splitroute_schemas.facts import Facts
from splitroute_schemas.news import GatewayNews

# Every fact is also idempotent by itself, so forgetting an old id is harmless.
_EVENT_IDS_KEPT = 50
_CONCLUSIONS = {
    adoption.INSPECT: adoption.concluded,
    capture.CAPTURE: capture.concluded,
    refund.CREATE: refund.concluded,
    refund.RECHECK: refund.rechecked,
    failed_refund.CHECK: failed_refund.concluded,
    clawback.TAKE_BACK: clawback.concluded,
    disputes.FOLLOW_CUE: disputes.concluded,
    tips.CREATE: tips.created,
    wallet.CREDIT: wallet.concluded,
    **dict.fromkeys(transfers.KINDS, transfers.concluded),
}


def concerns(order: Order, news: GatewayNews) -> bool:
    """Notes can be forged, so only a Razorpay id that the order holds ties a webhook to it."""
    return any(order.checkout(gateway_id) or order.payment(gateway_id) for gateway_id in news.owner_ids())


def apply_webhook(turn: OrderTurn, news: GatewayNews) -> None:
    turn.state.event_ids = [*turn.state.event_ids, news.event_id][-_EVENT_IDS_KEPT:]
    _observe(turn, news, Source.WEBHOOK)


def apply_result(turn: OrderTurn, result: CallResult) -> None:
    is_fresh = any(asked.dispatch_id == result.dispatch_id for asked in turn.state.work)
    concluded = work.conclude(turn, result, turn.state.policy.timing)
    kind = concluded.kind if concluded else ""
    # These two decide which Razorpay order is ours, and so which of the facts count.
    if kind == checkout.CREATE_ORDER:
        checkout.created(turn, result)
    elif kind == adoption.INSPECT:
        adoption.inspected(turn, result)
    _observe(turn, result, Source.FRESH_RESULT if is_fresh else Source.LATE_RESULT)
    if concluded is not None and kind in _CONCLUSIONS:
        _CONCLUSIONS[kind](turn, concluded, result)


def _observe(turn: OrderTurn, facts: Facts, source: Source) -> None:
    for payment in facts.payments:
        capture.observe(turn, payment, source)
    for transfer in facts.transfers:
        transfer_news.observe(turn, transfer, source)
    for returned in facts.refunds:
        refund.observe(turn, returned, source)
    for dispute in facts.disputes:
        disputes.observe(turn, dispute, source)
