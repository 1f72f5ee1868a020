"""Applies what Razorpay says about a transfer. A transfer only moves forward, so stale news changes nothing."""

from splitroute_engine.order.checkout import transfer_reference
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.shares import must_come_back, stands_for_share
from splitroute_engine.order.source import Source
from splitroute_engine.order.state import Order, Share, Transfer
from splitroute_schemas.calls import Recipient
from splitroute_schemas.facts import UNSURE, TransferFact
from splitroute_schemas.policy import DAY_MS

_PROCESSED = ("processed", "partially_reversed", "reversed")
# Razorpay tries a failed order transfer again on each of the next three days.
_RAZORPAY_RETRIES_MS = 4 * DAY_MS
_RETRIES_MAX = 8


def observe(turn: OrderTurn, fact: TransferFact, source: Source) -> None:
    order = turn.state
    if order.checkout(fact.source) is None and order.payment(fact.source) is None:
        return
    transfer = next((t for t in order.transfers if t.razorpay_id == fact.id), None) or _first_seen(turn, fact)
    # Lists lag, so even a fresh result can be from before the transfer went through.
    answered = source is Source.FRESH_RESULT and (fact.status in _PROCESSED or not transfer.moved_money)
    transfer.unsure = fact.status == UNSURE or (transfer.unsure and not answered)
    if fact.status in _PROCESSED:
        was_past_hold = transfer.status == "released" or transfer.reversed_paise > fact.reversed_paise
        _processed(turn, transfer, fact)
        stale = was_past_hold and fact.on_hold and fact.status == "processed"
    else:
        stale = transfer.moved_money and fact.status != UNSURE
        if fact.status == "failed" and transfer.status == "created":
            failed(turn, transfer, fact.error or "Razorpay gave no reason")
    if stale and source is Source.WEBHOOK:
        turn.emit("stale_webhook_event_ignored", reference=fact.id, status=fact.status)


def reversed_to(turn: OrderTurn, transfer: Transfer, reversed_paise: int) -> None:
    more = min(reversed_paise, transfer.amount_paise) - transfer.reversed_paise
    if more <= 0:
        return
    expected = must_come_back(turn.state, transfer) or reversed_paise <= transfer.reversing_to_paise
    transfer.reversed_paise += more
    transfer.error = ""
    if expected:
        turn.emit("transfer_reversed", more, transfer.razorpay_id, transfer_type=transfer.kind)
    else:
        message = "a transfer was reversed outside splitroute; what the payee earns is now owed as a payable"
        turn.alert("transfer_reversed_outside", message, more, transfer.razorpay_id, transfer_type=transfer.kind)


def failed(turn: OrderTurn, transfer: Transfer, error: str, name: str = "transfer_failed") -> None:
    order, share = turn.state, turn.state.share(transfer.kind)
    transfer.status, transfer.error = "failed", error
    if order.checkout(transfer.source):
        transfer.retried_until_ms = turn.now_ms + _RAZORPAY_RETRIES_MS
    else:
        if share is not None and stands_for_share(order, transfer) and share.retries < _RETRIES_MAX:
            # The cause often passes: an account is activated again, or our balance is topped up.
            share.retry_ms = turn.now_ms + (order.policy.capture_poll_ms << share.retries)
        give_up(order, transfer)
    amount, reference = transfer.amount_paise, transfer.razorpay_id
    if share is not None and share.retries:
        turn.emit(name, amount, reference, transfer_type=transfer.kind, error=error)
    else:
        message = f"the {transfer.kind} transfer failed, so what the payee earns is owed as a payable: {error}"
        turn.alert(name, message, amount, reference, transfer_type=transfer.kind, error=error)


def give_up(order: Order, transfer: Transfer) -> None:
    """The transfer no longer stands for its share, and is taken back if it ever goes through."""
    share = order.share(transfer.kind)
    if share is not None and stands_for_share(order, transfer):
        share.payable_reason = transfer.error
    transfer.retried_until_ms = 0
    if transfer.role == "share":
        transfer.role = "surplus"


def _first_seen(turn: OrderTurn, fact: TransferFact) -> Transfer:
    order = turn.state
    namesakes = [t for t in order.transfers if t.reference == fact.reference and t.source == fact.source]
    namesakes = [t for t in namesakes if t.role != "outside" and _matches(t.payee, t.amount_paise, fact)]
    awaited = next((t for t in namesakes if not t.razorpay_id), None)
    if awaited is not None:
        awaited.razorpay_id, awaited.status = fact.id, "created"
        name = "driver_transfer_created" if awaited.kind == "delivery" else "restaurant_transfer_created"
        turn.emit(name, fact.amount_paise, fact.id, payee=awaited.payee.payee_key)
        return awaited

    stranger = Recipient(payee_key=fact.recipient, version=0, account_id=fact.recipient)
    transfer = Transfer(
        reference=fact.reference,
        kind="",
        role="outside",
        status="created",
        payee=stranger,
        source=fact.source,
        razorpay_id=fact.id,
        amount_paise=fact.amount_paise,
    )
    order.transfers.append(transfer)
    checkout = order.checkout(fact.source)
    if namesakes:
        _another(turn, transfer, namesakes)
    elif (
        checkout is not None
        and fact.reference == transfer_reference(checkout)
        and _matches(checkout.restaurant, checkout.transfer_paise, fact)
    ):
        transfer.kind, transfer.role, transfer.payee = "restaurant", "share", checkout.restaurant
    elif inherited := _inherited_share(order, fact):
        transfer.kind, transfer.role, transfer.payee = inherited.kind, "share", inherited.payee
        turn.emit("transfer_adopted", fact.amount_paise, fact.id, transfer_type=inherited.kind)
    else:
        turn.alert("transfer_made_outside", "a transfer was made outside splitroute", fact.amount_paise, fact.id)
    return transfer


def _inherited_share(order: Order, fact: TransferFact) -> Share | None:
    """The share that a transfer made by the order's previous system stands for."""
    taken = {transfer.kind for transfer in order.transfers if transfer.role == "share"}
    for share in order.shares if order.adopted and fact.status != "reversed" else ():
        fits = fact.recipient == share.payee.account_id and fact.amount_paise <= share.amount_paise
        if fits and share.kind not in taken:
            return share
    return None


def _another(turn: OrderTurn, transfer: Transfer, namesakes: list[Transfer]) -> None:
    """A second transfer under one reference: Razorpay's own retry of a failed one, or a twin from a resend."""
    transfer.kind, transfer.payee, transfer.role = namesakes[0].kind, namesakes[0].payee, "surplus"
    standing = next((t for t in namesakes if t.role == "share"), None)
    if standing is not None and turn.state.checkout(transfer.source) and not standing.moved_money:
        standing.role, standing.retried_until_ms, transfer.role = "surplus", 0, "share"
        turn.emit("transfer_retried", transfer.amount_paise, transfer.razorpay_id, transfer_type=transfer.kind)
    else:
        turn.emit("transfer_twin_found", transfer.amount_paise, transfer.razorpay_id, transfer_type=transfer.kind)


def _processed(turn: OrderTurn, transfer: Transfer, fact: TransferFact) -> None:
    order, kind = turn.state, transfer.kind
    if not transfer.moved_money:
        transfer.status, transfer.fee_paise = "on_hold", fact.fee_paise or 0
        transfer.unsure = fact.fee_paise is None
        transfer.error, transfer.retried_until_ms = "", 0
        turn.emit("transfer_processed", transfer.amount_paise, fact.id, transfer_type=kind)
    elif fact.fee_paise and fact.fee_paise > transfer.fee_paise:
        transfer.fee_paise = fact.fee_paise
        turn.emit("transfer_fee_reported", fact.fee_paise, fact.id, transfer_type=kind)
    reversed_to(turn, transfer, transfer.amount_paise if fact.status == "reversed" else fact.reversed_paise)
    # What `on_hold` shows after a full reversal is not documented, and means nothing.
    if transfer.status == "on_hold" and not fact.on_hold and transfer.net_paise:
        transfer.status, transfer.error = "released", ""
        if transfer.release_due or _earned_before_adoption(order, transfer):
            turn.emit("transfer_released", transfer.net_paise, fact.id, transfer_type=kind)
        else:
            message = (
                "a transfer is off hold although we did not release it; unless it is earned, it is the payee's debt"
            )
            turn.alert("transfer_released_outside", message, transfer.net_paise, fact.id, transfer_type=kind)


def _earned_before_adoption(order: Order, transfer: Transfer) -> bool:
    """The order's previous system was right to release this one."""
    share = order.share(transfer.kind)
    return order.adopting is not None and share is not None and share.earned and transfer.role == "share"


def _matches(payee: Recipient, amount_paise: int, fact: TransferFact) -> bool:
    return payee.account_id == fact.recipient and amount_paise == fact.amount_paise
