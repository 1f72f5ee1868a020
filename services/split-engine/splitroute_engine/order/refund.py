"""Returning a payment in full: a canceled order's, or one that the order never accepted."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.receipts import receipt
from splitroute_engine.order.returns import due_paise, latest_attempt, open_failure, owed_paise, refunded_paise
from splitroute_engine.order.shares import must_come_back
from splitroute_engine.order.source import Source
from splitroute_engine.order.split import GATEWAY_MINIMUM_PAISE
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


def plan(turn: OrderTurn) -> None:
    order = turn.state
    for payment in order.payments:
        if not (order.parts or order.must_return(payment)):
            continue
        owed, attempt = owed_paise(order, payment), latest_attempt(order, payment)
        if attempt and attempt.status == "requested" and attempt.amount_paise > owed and not _was_sent(order, attempt):
            attempt.status = "void"  # part of it has gone back another way
        elif attempt and attempt.status == "failed" and not owed:
            attempt.closed = True
        if owed and not (attempt and attempt.status == "requested") and not open_failure(order, payment):
            is_first = not any(r.payment_id == payment.id and r.receipt and not r.is_partial for r in order.refunds)
            refund = request(turn, payment)
            if is_first and any(t.status == "released" for t in _to_come_back(order, payment.id)):
                _fail(turn, refund, "a transfer was already released, so a person must decide who bears the refund")


def needs(order: Order) -> Iterator[Need]:
    timing = order.policy.timing
    for refund in order.refunds:
        if refund.status == "requested":
            # Razorpay would refuse it, and the customer's bank may be about to return the money itself.
            if order.is_disputed(refund.payment_id) and not _was_sent(order, refund):
                continue
            create = partial(
                CreateRefund,
                payment_id=refund.payment_id,
                amount_paise=refund.amount_paise,
                receipt=refund.receipt,
                speed=refund.speed,
                known_refund_ids=[r.razorpay_id for r in order.refunds if r.razorpay_id],
            )
            # The refund comes out of our balance, so the shares come back first; but the customer waits only so long.
            # A payment also takes no transfer once a refund has begun, so one that is on its way goes first.
            waits = any(t.status != "released" for t in _to_come_back(order, refund.payment_id))
            waits = waits or any(t.reversing_to_paise or t.status == "requested" for t in order.transfers)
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
    if refund.amount_paise > owed_paise(order, payment):
        refund.status = "void"
        return
    # An unanswered try may have gone through, whatever a later one is told, and lists lag.
    if result.refund_exists or work.ever_unknown:
        refund.listed_by_ms = refund.listed_by_ms or turn.now_ms + order.policy.timing.list_lag_ms
        if work.sent_ms < refund.listed_by_ms:
            return
    if result.refund_exists:
        _fail(turn, refund, result.error)
    elif "enough balance" in result.error.lower():
        _fail(turn, refund, result.error, "refund_blocked_low_balance")
    else:
        _fail(turn, refund, result.error)
        # Only a refusal that is known to be final, of a payment that has no other refund, may go to the wallet.
        named = order.policy.wallet_fallback_descriptions
        is_final = any(text.strip() and text.lower() in result.error.lower() for text in named)
        if is_final and not work.ever_unknown and not refunded_paise(order, payment):
            _fall_back_to_wallet(turn, payment)


def rechecked(turn: OrderTurn, work: Work, result: CallResult) -> None:
    for refund in turn.state.refunds:
        if refund.razorpay_id == work.subject and result.outcome == "done":
            refund.rechecked = True


def request(turn: OrderTurn, payment: Payment) -> Refund:
    """One attempt at a time, for all that is owed except the partial refunds that queue behind the next."""
    order, owed, is_partial = turn.state, owed_paise(turn.state, payment), not turn.state.must_return(payment)
    unbegun = [part for part in order.parts if not part.begun] if payment.id == order.payment_id else []
    queued = sum(part.online_paise for part in unbegun[1:]) if is_partial else 0
    if queued and owed - queued >= GATEWAY_MINIMUM_PAISE:
        owed, unbegun = owed - queued, unbegun[:1]
    refund = Refund(
        payment_id=payment.id,
        receipt=receipt(f"order_refund_{order.key}", 1 + sum(1 for r in order.refunds if r.receipt), "_"),
        amount_paise=owed,
        speed=order.policy.refund_speed,
        requested_ms=turn.now_ms,
        is_partial=is_partial,
    )
    for part in unbegun:
        part.begun, part.receipt = True, refund.receipt
    order.refunds.append(refund)
    turn.emit("refund_requested", refund.amount_paise, payment.id, receipt=refund.receipt)
    return refund


def _first_seen(turn: OrderTurn, fact: RefundFact) -> Refund:
    order = turn.state
    ours = (r for r in order.refunds if r.receipt and not r.razorpay_id and r.payment_id == fact.payment_id)
    refund = next((r for r in ours if r.receipt == fact.receipt), None)
    payment = order.payment(fact.payment_id)
    assert payment is not None
    if refund is None:
        refund = Refund(payment_id=fact.payment_id, amount_paise=fact.amount_paise, requested_ms=turn.now_ms)
        refund.stands_in = open_failure(order, payment) is not None
        order.refunds.append(refund)
    refund.razorpay_id, refund.amount_paise = fact.id, fact.amount_paise
    refund.status, refund.error, refund.accepted_ms = "pending", "", turn.now_ms
    if refund.receipt or payment.status != "captured":
        turn.emit("refund_created", fact.amount_paise, fact.id)
    else:
        report_outside(turn, refund)
    return refund


def report_outside(turn: OrderTurn, refund: Refund) -> None:
    turn.alert("refund_made_outside", "a refund was made outside splitroute", refund.amount_paise, refund.razorpay_id)


def _ended(turn: OrderTurn, refund: Refund, fact: RefundFact) -> None:
    order, refund.unsure = turn.state, False
    payment = order.payment(refund.payment_id)
    assert payment is not None
    if fact.status == "failed":
        _fail(turn, refund, "the bank did not take the refund")
        if refund is (latest := latest_attempt(order, payment)):
            _fall_back_to_wallet(turn, payment)
        elif latest is not None:
            latest.closed = False  # if that one failed too, this is for a person and not for a third
        return
    refund.status, refund.error = "processed", ""
    repaid_twice = payment.repaid_paise and refunded_paise(order, payment) > due_paise(order, payment)
    if payment.status == "captured" and repaid_twice:
        message = "possible double refund: the gateway has refunded a payment that was also repaid another way"
        turn.alert("possible_double_refund", message, fact.amount_paise, fact.id)
    else:
        turn.emit("refund_processed", fact.amount_paise, fact.id, speed=fact.speed)


def _fail(turn: OrderTurn, refund: Refund, error: str, name: str = "refund_failed") -> None:
    refund.status, refund.error = "failed", error
    message = f"the customer has not been refunded: {error}"
    turn.alert(name, message, refund.amount_paise, refund.razorpay_id, error=error)


def _fall_back_to_wallet(turn: OrderTurn, payment: Payment) -> None:
    order = turn.state
    allowed = order.policy.wallet_fallback and order.terms.wallet_refund_consent
    allowed = allowed and payment.id == order.payment_id and not order.is_disputed(payment.id)
    if allowed and owed_paise(order, payment) and not payment.repaid_by:
        add_credit(turn, "cash", repay(order, payment, "wallet"))


def repay(order: Order, payment: Payment, way: Literal["wallet", "manual"]) -> int:
    """Settles all that is owed on a failed refund outside the gateway, and says how much that was."""
    owed, attempt = owed_paise(order, payment), latest_attempt(order, payment)
    assert attempt is not None
    payment.repaid_paise += owed
    attempt.repaid_by, attempt.closed = way, True
    if order.must_return(payment):
        payment.repaid_by = payment.repaid_by or way
    for part in order.parts if payment.id == order.payment_id else ():
        part.begun, part.receipt = True, part.receipt or attempt.receipt
    return owed


def add_credit(turn: OrderTurn, wallet: Wallet, amount_paise: int) -> None:
    earlier = sum(credit.wallet == wallet for credit in turn.state.credits)
    name = f"{turn.state.key}:{wallet}"
    credit = Credit(id=f"{name}:{earlier + 1}" if earlier else name, wallet=wallet, amount_paise=amount_paise)
    turn.state.credits.append(credit)
    turn.emit("wallet_credit_requested", amount_paise, credit_id=credit.id, wallet=wallet)


def has_begun(order: Order, refund: Refund) -> bool:
    return bool(refund.razorpay_id) or _was_sent(order, refund)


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
