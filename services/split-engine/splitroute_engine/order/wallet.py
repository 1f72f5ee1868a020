"""The customer's wallets, which the platform keeps. It tells us of a debit, and confirms each credit."""

from collections.abc import Iterator
from functools import partial

from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.refund import add_credit
from splitroute_engine.order.returns import owed_paise, wallet_due_paise
from splitroute_engine.order.split import total_of
from splitroute_engine.order.state import Credit, Order
from splitroute_engine.turn import Refusal, Work
from splitroute_engine.work import Need
from splitroute_schemas.calls import CallResult, CreditWallet
from splitroute_schemas.commands import ConfirmWalletCredit, ConfirmWalletDebit
from splitroute_schemas.events import WalletCredit

CREDIT = "credit_wallet"


def confirm_debit(turn: OrderTurn, command: ConfirmWalletDebit) -> None:
    """Accepted on a canceled order too, so that the money is credited back."""
    order = turn.state
    wallet_paise = order.terms.amounts.wallet
    if command.amount_paise != wallet_paise:
        raise Refusal("WALLET_AMOUNT_MISMATCH", f"the order's wallet part is {wallet_paise} paise", "amount_paise")
    if not order.wallet_debited and (wallet_paise or not total_of(order.terms.amounts)):
        order.wallet_debited = True
        turn.emit("wallet_debited", wallet_paise)


def confirm_credit(turn: OrderTurn, command: ConfirmWalletCredit) -> None:
    credit = next((credit for credit in turn.state.credits if credit.id == command.credit_id), None)
    if credit is None:
        raise Refusal("WALLET_CREDIT_NOT_FOUND", "the order has no such wallet credit", "credit_id")
    _confirm(turn, credit)


def notice_payment(turn: OrderTurn) -> None:
    """A debit pays the order if it covers all of it, whether at once or after the cart has shrunk."""
    order, amounts = turn.state, turn.state.terms.amounts
    unpaid = not (order.paid_ms or order.is_cash or order.is_canceled)
    if unpaid and order.wallet_debited and amounts.wallet == total_of(amounts):
        order.paid_ms = turn.now_ms
        turn.emit("paid_from_wallet", amounts.wallet)


def plan(turn: OrderTurn) -> None:
    order = turn.state
    if not (order.wallet_debited and (order.owes_refund or order.parts)):
        return
    payment, due = order.payment(order.payment_id), wallet_due_paise(order)
    if order.owes_refund and (payment is None or not owed_paise(order, payment)):
        due = order.terms.amounts.wallet - order.charge_wallet_paise
    credited = sum(credit.amount_paise for credit in order.credits if credit.wallet == "promotional")
    if due > credited:
        add_credit(turn, "promotional", due - credited)


def needs(order: Order) -> Iterator[Need]:
    for credit in order.credits:
        if not credit.published:
            request = WalletCredit(
                credit_id=credit.id,
                order_id=order.key,
                customer_id=order.terms.customer_id,
                wallet=credit.wallet,
                amount_paise=credit.amount_paise,
            )
            yield Need(CREDIT, credit.id, partial(CreditWallet, credit=request))


def concluded(turn: OrderTurn, work: Work, result: CallResult) -> None:
    for credit in turn.state.credits:
        if credit.id == work.subject and result.outcome == "done":
            credit.published = True
            if result.acknowledged:
                _confirm(turn, credit)


def _confirm(turn: OrderTurn, credit: Credit) -> None:
    if not credit.confirmed_ms:
        credit.published, credit.confirmed_ms = True, turn.now_ms
        name = "wallet_refund_fallback" if credit.wallet == "cash" else "wallet_credited"
        turn.emit(name, credit.amount_paise, credit_id=credit.id, wallet=credit.wallet)
