"""Taking part of a transfer back: what its payee bears of a refund or a dispute, or already owes.

What is taken back is owed to the payee again, and cancels out. So whatever cannot be taken back is left as a debt.
"""

from functools import partial

from splitroute_engine.order import transfer_news
from splitroute_engine.order.bearing import deducted_paise
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.shares import stands_for_share, transfer_of
from splitroute_engine.order.split import GATEWAY_MINIMUM_PAISE
from splitroute_engine.order.state import Order, Share, Transfer
from splitroute_engine.turn import Work
from splitroute_engine.work import Need, may_have_happened
from splitroute_schemas.calls import CallResult, FetchTransfer, ReverseTransfer
from splitroute_schemas.messages import DebtAnswer, DebtQuery, Dues
from splitroute_schemas.policy import MINUTE_MS

TAKE_BACK = "reverse_part_of_transfer"

# A fault in the payee's own state must not hold up the release.
_ANSWER_WAIT_MS = 10 * MINUTE_MS


def plan(turn: OrderTurn) -> None:
    order = turn.state
    for transfer in order.transfers:
        # A reversal cannot be repeated safely, so its amount stands until we know what became of it.
        if not (transfer.reversing_to_paise and may_have_happened(order, TAKE_BACK, _subject(transfer))):
            transfer.reversing_to_paise = _target_paise(order, transfer)
    for share in order.shares:
        if share.debt and share.earned:
            _ask_about_debt(turn, share)


def need(transfer: Transfer) -> Need:
    more = transfer.reversing_to_paise - transfer.reversed_paise
    reverse = partial(ReverseTransfer, transfer_id=transfer.razorpay_id, amount_paise=more)
    fetch = partial(FetchTransfer, transfer_id=transfer.razorpay_id)
    return Need(TAKE_BACK, _subject(transfer), reverse, look=fetch, lag_ms=0)


def concluded(turn: OrderTurn, work: Work, result: CallResult) -> None:
    """Called after the result's facts have been applied."""
    transfer = next(t for t in turn.state.transfers if _subject(t) == work.subject)
    if result.outcome == "done":
        transfer_news.reversed_to(turn, transfer, transfer.reversing_to_paise)
        # Somebody may have reversed some of it by hand as well.
        transfer.reversing_to_paise, transfer.unsure = 0, True
    elif result.outcome == "refused" and transfer.reversed_paise < transfer.reversing_to_paise:
        owed = transfer.reversing_to_paise - transfer.reversed_paise
        transfer.left_as_debt_paise += owed
        turn.emit("reversal_left_as_debt", owed, transfer.razorpay_id, transfer_type=transfer.kind, error=result.error)


def recover_debt(turn: OrderTurn, answer: DebtAnswer) -> None:
    """If the answer is no longer wanted, the next accrual hands the amount back."""
    order = turn.state
    order.told.setdefault(answer.sender, Dues()).returning += answer.amount_paise
    for share in order.shares:
        if share.debt == "asked" and share.payee.payee_key == answer.sender:
            share.debt, transfer = "", transfer_of(order, share)
            if answer.amount_paise and transfer and transfer.status == "on_hold":
                share.keep_paise = transfer.net_paise - answer.amount_paise + deducted_paise(order, share)
                transfer.left_as_debt_paise = 0  # it is inside `net_paise`, and must not be kept twice
                turn.emit("debt_recovery_begun", answer.amount_paise, transfer.razorpay_id, payee=answer.sender)


def _ask_about_debt(turn: OrderTurn, share: Share) -> None:
    order, transfer = turn.state, transfer_of(turn.state, share)
    is_held = transfer and transfer.status == "on_hold" and transfer.net_paise and not transfer.reversing_to_paise
    if share.debt == "to_ask" and transfer and is_held and not order.is_disputed(order.payment_id):
        share.debt, share.asked_ms = "asked", turn.now_ms
        turn.outputs.append(DebtQuery(sender=order.key, to=share.payee.payee_key, amount_paise=transfer.net_paise))
    if share.debt == "asked" and turn.reached(share.asked_ms + _ANSWER_WAIT_MS):
        share.debt = ""


def _target_paise(order: Order, transfer: Transfer) -> int:
    """How much of the transfer should have been reversed in all, if that calls for another reversal."""
    share = order.share(transfer.kind)
    if share is None or not ((deducted := deducted_paise(order, share)) or share.keep_paise is not None):
        return 0
    if not (transfer.moved_money and stands_for_share(order, transfer)):
        return 0
    # The transfer goes before the share's payable, which may have been paid out.
    before_deductions = min(share.amount_paise, transfer.amount_paise) if share.keep_paise is None else share.keep_paise
    # What became a debt may have been recovered from other earnings by now, so it is never tried again.
    keep = min(max(0, before_deductions - deducted) + transfer.left_as_debt_paise, transfer.net_paise)
    if keep < GATEWAY_MINIMUM_PAISE and transfer.status == "on_hold":
        keep = 0  # less than a rupee could never be reversed, if the order were canceled
    return transfer.amount_paise - keep if transfer.net_paise - keep >= GATEWAY_MINIMUM_PAISE else 0


def _subject(transfer: Transfer) -> str:
    return f"{transfer.razorpay_id} {transfer.reversing_to_paise}"
