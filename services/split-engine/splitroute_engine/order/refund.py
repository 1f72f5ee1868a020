"""Returning a payment in full: a canceled order's, or one that the order never accepted."""

from collections.abc import Iterator
from functools import partial

from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.receipts import receipt
from splitroute_engine.order.shares import must_come_back
from splitroute_engine.order.source import Source
from splitroute_engine.order.state import Credit, Order, Payment, Refund, Transfer
from splitroute_engine.turn import Work
from splitroute_engine.work import Need, find
from splitroute_schemas.calls import CallResult, CreateRefund, FetchRefund
from splitroute_schemas.events import Wallet
from splitroute_schemas.facts import RefundFact
from splitroute_schemas.policy import DAY_MS

CREATE = "create_refund"
RECHECK = "recheck_refund"

# Razorpay says "processed" before the bank has agreed. If it says no and that webhook is lost, only a fetch tells.
_BANK_ANSWERS_MS = 14 * DAY_MS


def unrefunded_paise(order: Order, payment: Payment) -> int:
    """What neither the gateway has agreed to return, nor has gone back another way."""
    accepted = sum(r.amount_paise for r in order.refunds if r.payment_id == payment.id and r.is_accepted)
    return payment.amount_paise - accepted - payment.repaid_paise


def latest_attempt(order: Order, payment: Payment) -> Refund | None:
    return next((r for r in reversed(order.refunds) if r.payment_id == payment.id and r.receipt), None)


def plan(turn: OrderTurn) -> None:
    order = turn.state
    for payment in order.payments:
        if not order.must_return(payment):
            continue
        owed, attempt = unrefunded_paise(order, payment), latest_attempt(order, payment)
        if attempt and attempt.status == "requested" and attempt.amount_paise != owed and not _was_sent(order, attempt):
            attempt.status = "void"  # somebody has refunded part of it by hand
        if owed > 0 and (attempt is None or attempt.status not in ("requested", "failed")):
            refund = request(turn, payment)
            if attempt is None and any(t.status == "released" for t in _to_come_back(order, payment.id)):
                _fail(turn, refund, "a transfer was already released, so a person must decide who bears the refund")


def needs(order: Order) -> Iterator[Need]:
    timing = order.policy.timing
    for refund in order.refunds:
        if refund.status == "requested":
            create = partial(
                CreateRefund,
                payment_id=refund.payment_id,
                amount_paise=refund.amount_paise,
                receipt=refund.receipt,
                speed=refund.speed,
                known_refund_ids=[r.razorpay_id for r in order.refunds if r.razorpay_id],
            )
            # The refund comes out of our balance, so the shares come back first; but the customer waits only so long.
            waits = any(t.status != "released" for t in _to_come_back(order, refund.payment_id))
            not_before_ms = refund.requested_ms + timing.call_deadline_ms if waits else 0
            yield Need(CREATE, refund.receipt, create, not_before_ms=not_before_ms)
        elif refund.status == "pending" or refund.unsure:
            fetch = partial(FetchRefund, refund_id=refund.razorpay_id)
            yield Need("fetch_refund", refund.razorpay_id, fetch, delay_ms=timing.first_poll_ms)
        elif refund.status == "processed" and not refund.rechecked:
            fetch = partial(FetchRefund, refund_id=refund.razorpay_id)
            yield Need(RECHECK, refund.razorpay_id, fetch, not_before_ms=refund.accepted_ms + _BANK_ANSWERS_MS)


def observe(turn: OrderTurn, fact: RefundFact, source: Source) -> None:
    order, is_fresh = turn.state, source is Source.FRESH_RESULT
    if order.payment(fact.payment_id) is None:
        return
    refund = next((r for r in order.refunds if r.razorpay_id == fact.id), None) or _first_seen(turn, fact)
    if fact.status not in ("pending", "processed", "failed"):
        refund.unsure = True
    elif fact.status == "pending" or fact.status == refund.status:
        refund.unsure = refund.unsure and not (is_fresh and fact.status == refund.status)
    elif refund.status != "pending" and not is_fresh:
        refund.unsure = True  # news comes in any order, so only a fresh fetch can overturn an ending
    else:
        _ended(turn, refund, fact)


def concluded(turn: OrderTurn, work: Work, result: CallResult) -> None:
    """Called after the result's facts have been applied."""
    order = turn.state
    refund = next(r for r in order.refunds if r.receipt == work.subject)
    payment = order.payment(refund.payment_id)
    if refund.status != "requested" or result.outcome != "refused" or payment is None:
        return
    if refund.amount_paise != unrefunded_paise(order, payment):
        refund.status = "void"
    elif result.refund_exists:
        refund.listed_by_ms = refund.listed_by_ms or turn.now_ms + order.policy.timing.list_lag_ms
        if work.sent_ms >= refund.listed_by_ms:
            _fail(turn, refund, result.error)
    elif "enough balance" in result.error.lower():
        _fail(turn, refund, result.error, "refund_blocked_low_balance")
    else:
        _fail(turn, refund, result.error)
        # Only a refusal that is known to be final, of a payment that has no other refund, may go to the wallet.
        named = order.policy.wallet_fallback_descriptions
        is_final = any(text.strip() and text.lower() in result.error.lower() for text in named)
        if is_final and not work.ever_unknown and refund.amount_paise == payment.amount_paise:
            _fall_back_to_wallet(turn, payment)


def rechecked(turn: OrderTurn, work: Work, result: CallResult) -> None:
    for refund in turn.state.refunds:
        if refund.razorpay_id == work.subject and result.outcome == "done":
            refund.rechecked = True


def request(turn: OrderTurn, payment: Payment) -> Refund:
    order = turn.state
    refund = Refund(
        payment_id=payment.id,
        receipt=receipt(f"order_refund_{order.key}", 1 + sum(1 for r in order.refunds if r.receipt), "_"),
        amount_paise=unrefunded_paise(order, payment),
        speed=order.policy.refund_speed,
        requested_ms=turn.now_ms,
    )
    order.refunds.append(refund)
    turn.emit("refund_requested", refund.amount_paise, payment.id, receipt=refund.receipt)
    return refund


def _first_seen(turn: OrderTurn, fact: RefundFact) -> Refund:
    order = turn.state
    ours = (r for r in order.refunds if r.receipt and not r.razorpay_id and r.payment_id == fact.payment_id)
    refund = next((r for r in ours if r.receipt == fact.receipt), None)
    if refund is None:
        refund = Refund(payment_id=fact.payment_id, amount_paise=fact.amount_paise, requested_ms=turn.now_ms)
        order.refunds.append(refund)
    refund.razorpay_id, refund.amount_paise = fact.id, fact.amount_paise
    refund.status, refund.error, refund.accepted_ms = "pending", "", turn.now_ms
    payment = order.payment(fact.payment_id)
    if refund.receipt or payment is None or payment.status != "captured":
        turn.emit("refund_created", fact.amount_paise, fact.id)
    else:
        turn.alert("refund_made_outside", "a refund was made outside splitroute", fact.amount_paise, fact.id)
    return refund


def _ended(turn: OrderTurn, refund: Refund, fact: RefundFact) -> None:
    order, refund.unsure = turn.state, False
    payment = order.payment(refund.payment_id)
    assert payment is not None
    if fact.status == "failed":
        _fail(turn, refund, "the bank did not take the refund")
        if refund is latest_attempt(order, payment):
            _fall_back_to_wallet(turn, payment)
        return
    refund.status, refund.error = "processed", ""
    if payment.status == "captured" and unrefunded_paise(order, payment) < 0:
        message = "possible double refund: the gateway has refunded a payment that was also repaid another way"
        turn.alert("possible_double_refund", message, fact.amount_paise, fact.id)
    else:
        turn.emit("refund_processed", fact.amount_paise, fact.id, speed=fact.speed)


def _fail(turn: OrderTurn, refund: Refund, error: str, name: str = "refund_failed") -> None:
    refund.status, refund.error = "failed", error
    message = f"the customer has not been refunded: {error}"
    turn.alert(name, message, refund.amount_paise, refund.razorpay_id, error=error)


def _fall_back_to_wallet(turn: OrderTurn, payment: Payment) -> None:
    order, owed = turn.state, unrefunded_paise(turn.state, payment)
    allowed = order.policy.wallet_fallback and order.terms.wallet_refund_consent
    if allowed and owed > 0 and payment.id == order.payment_id and not payment.repaid_by:
        payment.repaid_by, payment.repaid_paise = "wallet", owed
        add_credit(turn, "cash", owed)


def add_credit(turn: OrderTurn, wallet: Wallet, amount_paise: int) -> None:
    credit = Credit(id=f"{turn.state.key}:{wallet}", wallet=wallet, amount_paise=amount_paise)
    turn.state.credits.append(credit)
    turn.emit("wallet_credit_requested", amount_paise, credit_id=credit.id, wallet=wallet)


def _was_sent(order: Order, refund: Refund) -> bool:
    work = find(order, CREATE, refund.receipt)
    return work is not None and (work.dispatch_id > 0 or work.ever_unknown)


def _to_come_back(order: Order, payment_id: str) -> list[Transfer]:
    payment = order.payment(payment_id)
    return [
        t
        for t in order.transfers
        if t.is_live and must_come_back(order, t) and order.payment_behind(t.source) is payment
    ]
