"""One shape for a payment, transfer, payout, refund or dispute, whichever side tells of it."""

from typing import NamedTuple

from splitroute_common.razorpay.entities import ORDER_NOTE, PAYEE_NOTE, TRANSFER_NOTE
from splitroute_ledger.reconciliation.gateway import Dispute, Listed, Payment, Refund, Transfer

COLUMNS = """
    id text COLLATE "C", type text, status text, amount_paise bigint, fee_paise bigint, returned_paise bigint,
    on_hold boolean, party text COLLATE "C", at_s bigint
"""
_WENT_THROUGH = ("processed", "partially_reversed", "reversed")


class Side(NamedTuple):
    """`returned_paise` is what a transfer has had reversed, or a dispute has deducted. A fee of None is not known.

    `party` is a transfer's recipient, or the payment of a refund or dispute. `at_s` is when Razorpay made it, or
    when the books last had news of it. The rest is Razorpay's alone: `owner_id` and `noted_key` lead to our key.
    """

    id: str
    type: str
    status: str
    amount_paise: int
    fee_paise: int | None
    returned_paise: int
    on_hold: bool
    party: str
    at_s: int
    owner_id: str | None = None
    noted_key: str | None = None
    settlement_id: str | None = None


def side_of(it: Listed) -> Side:
    if isinstance(it, Transfer):
        return _transfer(it)
    if isinstance(it, Payment):
        status = "captured" if it.is_captured else it.status or ""
        return Side(it.id, "payment", status, it.amount, it.fee, 0, False, "", it.created_at, it.order_id)
    status, payment_id = it.status or "", it.payment_id
    if isinstance(it, Refund):
        return Side(it.id, "refund", status, it.amount, None, 0, False, payment_id, it.created_at, payment_id)
    deducted = 0 if status == "won" else it.amount_deducted or 0
    return Side(it.id, "dispute", status, it.amount, None, deducted, False, payment_id, it.created_at, payment_id)


def _transfer(it: Transfer) -> Side:
    status, is_direct = it.status or it.transfer_status, it.source.startswith("acc_")
    moved = status in _WENT_THROUGH
    returned = it.amount if status == "reversed" else it.amount_reversed or 0
    return Side(
        it.id,
        "payout" if is_direct else "transfer",
        "processed" if moved else "failed" if status == "failed" else "pending",
        it.amount,
        it.fees if moved else None,
        returned,
        moved and not is_direct and returned < it.amount and it.on_hold is not False,
        it.recipient,
        it.created_at,
        None if is_direct else it.source,
        it.note(PAYEE_NOTE if is_direct else ORDER_NOTE) if it.note(TRANSFER_NOTE) else None,
        it.recipient_settlement_id,
    )


KINDS: dict[str, type[Listed]] = {
    "payment": Payment,
    "transfer": Transfer,
    "payout": Transfer,
    "refund": Refund,
    "dispute": Dispute,
}
