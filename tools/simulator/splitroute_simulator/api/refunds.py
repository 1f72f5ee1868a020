"""Creating and reading refunds."""

import re
from collections import Counter

import msgspec

from splitroute_simulator import disputes, refunds, shapes, transfers
from splitroute_simulator.api.call import Body, Call, check_amount, check_notes
from splitroute_simulator.api.idempotency import once
from splitroute_simulator.api.paging import page
from splitroute_simulator.api.transfers import NOT_CAPTURED, RECIPIENT_SHORT_OF_FUNDS
from splitroute_simulator.entities import Payment, Refund, Speed, Transfer
from splitroute_simulator.fees import with_gst
from splitroute_simulator.protocol import ID_NOT_FOUND, Json, Refusal
from splitroute_simulator.world import DAY_S, World

REFUNDABLE_FOR_S = 183 * DAY_S


class NewRefund(Body, kw_only=True):
    amount: int | None = None
    speed: Speed = "normal"
    receipt: str | None = None
    notes: Json = msgspec.field(default_factory=dict)
    reverse_all: bool = False


def create(world: World, call: Call) -> Json:
    payment = world.state.payments.find(call.ids[0])
    body = call.parse(NewRefund)
    key = call.headers.get("x-refund-idempotency")
    if key is None:
        return shapes.refund(_refund(world, call, payment, body))
    if not re.fullmatch(r"[A-Za-z0-9_-]{10,}", key):
        raise Refusal("The idempotency key must be at least 10 letters, digits, hyphens or underscores.")
    uses = world.state.refund_keys
    refund_id = once(world, call, uses, key, [payment.id, body], lambda: _refund(world, call, payment, body).id)
    return shapes.refund(world.state.refunds[refund_id])


def fetch(world: World, call: Call) -> Json:
    return shapes.refund(world.state.refunds.find(call.ids[0]))


def fetch_of_payment(world: World, call: Call) -> Json:
    payment = world.state.payments.find(call.ids[0])
    refund = world.state.refunds.find(call.ids[1])
    if refund.payment_id != payment.id:
        raise Refusal(ID_NOT_FOUND)
    return shapes.refund(refund)


def list_all(world: World, call: Call) -> Json:
    return _page(world, call, world.state.refunds.ids)


def list_of_payment(world: World, call: Call) -> Json:
    return _page(world, call, world.state.payments.find(call.ids[0]).refund_ids)


def _page(world: World, call: Call, ids: list[str]) -> Json:
    return page(world, call, world.state.refunds, ids, shapes.refund, too_many="must be no greater than")


def _refund(world: World, call: Call, payment: Payment, body: NewRefund) -> Refund:
    amount = _checked_amount(world, payment, body)
    to_reverse = _transfers_to_reverse(world, payment, amount) if body.reverse_all else []
    price = world.switches.instant_refund_fee_paise if body.speed == "optimum" else 0
    fee = with_gst(price, world.switches.gst_rounding)
    if amount + fee.total_paise > world.state.balance + sum(share for _, share in to_reverse):
        raise Refusal("Your account does not have enough balance to carry out the refund operation.")

    refund = Refund(
        id=world.new_id("rfnd_"),
        created_at=world.now,
        notes=body.notes,
        payment_id=payment.id,
        amount=amount,
        currency=payment.currency,
        receipt=body.receipt,
        speed_requested=body.speed,
        speed_processed="instant" if body.speed == "optimum" else "normal",
        doomed=call.suffers("fail_later"),
        fee=fee.total_paise,
        tax=fee.tax_paise,
    )
    for transfer, share in to_reverse:
        transfers.reverse(world, transfer, share, {}, refund.id)
    refunds.start(world, refund)
    return refund


def _checked_amount(world: World, payment: Payment, body: NewRefund) -> int:
    check_notes(body.notes)
    if body.amount is not None and not (world.switches.refunds_below_one_rupee and body.amount > 0):
        check_amount(body.amount)
    if body.receipt and any(world.state.refunds[id_].receipt == body.receipt for id_ in payment.refund_ids):
        raise Refusal("Duplicate receipt found for this refund request.", field="receipt")
    if payment.status == "refunded":
        raise Refusal("The payment has been fully refunded already.")
    if payment.status != "captured":
        raise Refusal(NOT_CAPTURED)
    if any(dispute.undecided for dispute in disputes.of_payment(world, payment)):
        raise Refusal("The refund on this payment is blocked due to ongoing dispute investigation.")
    if body.speed == "normal" and world.now - payment.created_at > REFUNDABLE_FOR_S:
        raise Refusal("Refund is not supported by the bank because the payment is more than 6 months old")
    available = payment.amount - payment.amount_refunded
    amount = body.amount or available
    if amount > payment.amount:
        raise Refusal("The refund amount provided is greater than amount captured.", field="amount")
    if amount > available:
        raise Refusal("The sum of amount requested for refund is greater than the available amount", field="amount")
    return amount


def _transfers_to_reverse(world: World, payment: Payment, refund_amount: int) -> list[tuple[Transfer, int]]:
    """What `reverse_all` takes back, and from which transfers."""
    mode = world.switches.reverse_all
    live = [item for item in transfers.of_payment(world, payment) if item.status not in ("failed", "reversed")]
    is_partial = refund_amount < payment.amount - payment.amount_refunded
    if is_partial and len(live) > 1:
        raise Refusal("The reverse_all parameter is not supported for a partial refund with several transfers.")

    chosen = []
    taken: Counter[str] = Counter()
    for transfer in live:
        if mode == "nothing" or (mode == "payment_transfers_only" and transfer.from_order):
            continue
        share = min(transfer.amount_left, refund_amount) if is_partial else transfer.amount_left
        funded = taken[transfer.recipient] + share <= world.state.accounts[transfer.recipient].balance
        if transfer.with_recipient and funded:
            taken[transfer.recipient] += share
            chosen.append((transfer, share))
        elif mode == "all_or_refuse":
            raise Refusal(
                RECIPIENT_SHORT_OF_FUNDS
                if transfer.with_recipient
                else f"A transfer that is {transfer.status} cannot be reversed."
            )
    return chosen
