"""Which transfers to create, release and take back."""

from collections.abc import Iterator
from functools import partial

from splitroute_engine.order import clawback, refund, transfer_news
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.shares import awaits_transfer, is_void, must_come_back, transfer_of
from splitroute_engine.order.state import Order, Payment, Share, Transfer
from splitroute_engine.turn import Work
from splitroute_engine.work import Need, may_have_happened
from splitroute_schemas.calls import (
    CallResult,
    CreateTransfer,
    FetchTransfer,
    FetchTransfers,
    NewTransfer,
    ReleaseTransfer,
    ReverseTransfer,
)

CREATE = "create_transfer"
RELEASE = "release_transfer"
REVERSE = "reverse_transfer"
WATCH_RETRIES = "watch_retries"
TWIN_CHECK = "check_for_twins"
KINDS = (CREATE, RELEASE, REVERSE, WATCH_RETRIES, TWIN_CHECK)

_TWIN_CHECK_LAGS = 3


def plan(turn: OrderTurn) -> None:
    order = turn.state
    for transfer in order.transfers:
        unwanted = transfer.status == "requested" and must_come_back(order, transfer)
        if unwanted and not may_have_happened(order, CREATE, transfer.reference):
            transfer.status, transfer.role = "void", "surplus"
    payment = order.payment(order.payment_id)
    for share in order.shares:
        # What an order's previous system transferred may not be listed yet.
        can_transfer = (
            share.payee.account_id and not is_void(order, share) and not (order.adopted and order.twin_check_ms)
        )
        if payment and can_transfer and awaits_transfer(order, share):
            _request(turn, share, payment)
        elif payment and can_transfer and share.retry_ms and turn.reached(share.retry_ms):
            share.retry_ms, share.retries = 0, share.retries + 1
            if transfer_of(order, share) is None:
                _request(turn, share, payment)
        if share.earned and not awaits_transfer(order, share):
            _settle(share, transfer_of(order, share))


def needs(order: Order) -> Iterator[Need]:
    timing = order.policy.timing
    for transfer in order.transfers:
        payment = order.payment_behind(transfer.source)
        if payment is None:
            continue
        fetch = partial(FetchTransfer, transfer_id=transfer.razorpay_id)
        if transfer.status == "requested":
            create = None if must_come_back(order, transfer) else _creation(transfer)
            yield Need(CREATE, transfer.reference, create, look=_fetch_all(payment), lag_ms=timing.list_lag_ms)
        elif transfer.net_paise and may_have_happened(order, REVERSE, transfer.razorpay_id):
            # Whatever has been learnt since, a reversal that was sent must be followed to its end.
            yield Need(REVERSE, transfer.razorpay_id, None, look=fetch, lag_ms=0)
        elif transfer.reversing_to_paise:
            yield clawback.need(transfer)
        elif transfer.status == "created" or transfer.unsure:
            yield Need("fetch_transfer", transfer.razorpay_id, fetch, delay_ms=timing.first_poll_ms)
        elif transfer.retried_until_ms:
            yield Need(WATCH_RETRIES, transfer.razorpay_id, _fetch_all(payment), delay_ms=order.policy.capture_poll_ms)
        elif transfer.status != "on_hold" or not transfer.net_paise:
            continue
        elif must_come_back(order, transfer):
            reverse = partial(ReverseTransfer, transfer_id=transfer.razorpay_id, amount_paise=transfer.net_paise)
            yield Need(REVERSE, transfer.razorpay_id, reverse, look=fetch, lag_ms=0)
        elif transfer.release_due:
            release = partial(ReleaseTransfer, transfer_id=transfer.razorpay_id, recipient=transfer.payee)
            if not _release_waits(order, transfer):
                yield Need(RELEASE, transfer.razorpay_id, release, look=fetch)
            elif may_have_happened(order, RELEASE, transfer.razorpay_id):
                yield Need(RELEASE, transfer.razorpay_id, None, look=fetch)
    if order.twin_check_ms and (paid := order.payment(order.payment_id)):
        yield Need(TWIN_CHECK, str(order.twin_check_ms), _fetch_all(paid), not_before_ms=order.twin_check_ms)


def schedule_twin_check(order: Order) -> bool:
    """After any unknown, the lists are read once more. That is left late: a twin means that we waited too little."""
    if not (doubts := _doubts(order)):
        return False
    latest = max(doubts) + _TWIN_CHECK_LAGS * order.policy.timing.list_lag_ms
    moved = latest > order.twin_check_ms
    order.twin_check_ms = max(order.twin_check_ms, latest)
    return moved


def concluded(turn: OrderTurn, work: Work, result: CallResult) -> None:
    """Called after the result's facts have been applied."""
    order = turn.state
    # With a creation still in doubt, the check would be scheduled again for a time that has passed, without end.
    if work.kind == TWIN_CHECK and result.outcome == "done" and not _doubts(order):
        order.twin_check_ms = 0
    transfer = next((t for t in order.transfers if work.subject in (t.reference, t.razorpay_id)), None)
    if transfer is None:
        return
    if work.kind == REVERSE and result.outcome == "done":
        transfer_news.reversed_to(turn, transfer, transfer.amount_paise)
    elif work.kind == WATCH_RETRIES and result.outcome == "done" and 0 < transfer.retried_until_ms <= work.sent_ms:
        transfer_news.give_up(order, transfer)
        turn.emit("transfer_retries_ended", transfer.amount_paise, transfer.razorpay_id)
    elif result.outcome not in ("refused", "blocked"):
        return
    elif work.kind == CREATE and transfer.status == "requested":
        no_account = result.outcome == "blocked" and transfer.kind == "delivery"
        name = "driver_transfer_blocked_no_account" if no_account else "transfer_failed"
        transfer_news.failed(turn, transfer, result.error, name)
    elif work.kind in (RELEASE, REVERSE) and transfer.status == "on_hold" and transfer.net_paise:
        _still_held(turn, transfer, work, result)


def _still_held(turn: OrderTurn, transfer: Transfer, work: Work, result: CallResult) -> None:
    """Each new reason is reported, so that a wait for the payee cannot hide a refusal that follows it."""
    if transfer.error == result.error:
        return
    transfer.error = result.error
    if result.outcome == "blocked":  # the payee's own alert says why
        turn.emit("transfer_release_waiting", transfer.net_paise, transfer.razorpay_id, error=result.error)
        return
    name = "transfer_release_job_permanently_failed" if work.kind == RELEASE else "transfer_reversal_failed"
    message = f"the {transfer.kind} transfer is still on hold, and will be tried again: {result.error}"
    turn.alert(name, message, transfer.net_paise, transfer.razorpay_id, transfer_type=transfer.kind)


def _release_waits(order: Order, transfer: Transfer) -> bool:
    share = order.share(transfer.kind)
    return order.is_disputed(order.payment_id) or bool(share and share.debt)


def _doubts(order: Order) -> list[int]:
    return [w.doubt_until_ms for w in order.work if w.kind == CREATE and w.ever_unknown and w.doubt_until_ms]


def _settle(share: Share, transfer: Transfer | None) -> None:
    if transfer is None or transfer.status == "released" or not transfer.is_live:
        share.settled = True
    elif transfer.status == "on_hold":
        transfer.release_due = True


def _request(turn: OrderTurn, share: Share, payment: Payment) -> None:
    order = turn.state
    live = [t for t in order.transfers if t.is_live and order.payment_behind(t.source) is payment]
    earlier = [t for t in live if t.kind == share.kind]
    if any(r.receipt and r.payment_id == payment.id and refund.has_begun(order, r) for r in order.refunds):
        share.payable_reason = "a payment takes no transfer once a refund has begun"
        turn.emit("share_left_as_payable", share.transfer_paise, transfer_type=share.kind)
    elif any(t.status == "released" or t.error for t in earlier):
        _owe(turn, share, "the transfer to the previous driver could not be taken back")
    elif earlier:
        return  # it must come back first
    elif sum(t.net_paise for t in live) + share.transfer_paise > payment.amount_paise:
        _owe(turn, share, "other transfers have used up the payment")
    else:
        order.transfers.append(
            Transfer(
                reference=f"payment-{len(order.transfers) + 1}",
                kind=share.kind,
                payee=share.payee,
                source=payment.id,
                amount_paise=share.transfer_paise,
            )
        )


def _owe(turn: OrderTurn, share: Share, reason: str) -> None:
    share.payable_reason = reason
    message = f"the {share.kind} share will be owed as a payable: {reason}"
    turn.alert("share_became_payable", message, share.transfer_paise, transfer_type=share.kind)


def _fetch_all(payment: Payment) -> partial[FetchTransfers]:
    return partial(FetchTransfers, payment_id=payment.id, razorpay_order_id=payment.razorpay_order_id)


def _creation(transfer: Transfer) -> partial[CreateTransfer]:
    new = NewTransfer(
        reference=transfer.reference, kind=transfer.kind, recipient=transfer.payee, amount_paise=transfer.amount_paise
    )
    return partial(CreateTransfer, payment_id=transfer.source, transfer=new)
