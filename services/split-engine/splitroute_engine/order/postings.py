"""An order's books, as a function of its state. An event's postings are the change that it made to them.

So a fact is booked once however often it is reported, and news in any order ends in the same books.
"""

from collections.abc import Iterator

from splitroute_engine.order.shares import payable_paise, stands_for_share
from splitroute_engine.order.split import platform_parts, total_of
from splitroute_engine.order.state import Order
from splitroute_engine.turn import Turn
from splitroute_schemas.commands import CloseUndelivered
from splitroute_schemas.events import Posting, payee_key

Account = tuple[str, str]
Entry = tuple[Account, Account, int]  # debit, credit, paise

GATEWAY_BALANCE = "gateway_balance", ""
GATEWAY_FEES = "gateway_fees", ""
CUSTOMER_FUNDS = "customer_funds", ""
REFUNDS_IN_TRANSIT = "refunds_in_transit", ""
OUTSIDE_REFUNDS = "outside_refunds", ""
TRANSFERS_HELD = "transfers_held"
PAYABLES = "payables"
CASH_COLLECTED = "cash_collected"

# While one of these has a balance, the order's money is still on its way.
MOVING_ACCOUNTS = (CUSTOMER_FUNDS[0], REFUNDS_IN_TRANSIT[0], TRANSFERS_HELD)
DEBT_ACCOUNTS = (PAYABLES, CASH_COLLECTED)


class OrderTurn(Turn[Order]):
    def book(self) -> list[Posting]:
        order, now = self.state, balances(self.state)
        change = dict(now)
        for line in order.booked:
            change[line.account, line.party] = change.get((line.account, line.party), 0) - line.amount_paise
        postings = _lines(change)
        if postings:
            order.booked = _lines(now)
        return postings

    def is_booked(self) -> bool:
        return _lines(balances(self.state)) == self.state.booked


def balances(order: Order) -> dict[Account, int]:
    totals: dict[Account, int] = {}
    for entries in (_from_customer(order), _transfers(order), _earned(order), _to_customer(order)):
        for debit, credit, paise in entries:
            totals[debit] = totals.get(debit, 0) + paise
            totals[credit] = totals.get(credit, 0) - paise
    return totals


def _from_customer(order: Order) -> Iterator[Entry]:
    amounts = order.terms.amounts
    for payment in order.payments:
        if payment.status == "captured":
            yield GATEWAY_BALANCE, CUSTOMER_FUNDS, payment.amount_paise
            yield GATEWAY_FEES, GATEWAY_BALANCE, payment.fee_paise or 0
    if order.wallet_debited:
        yield ("promotional_wallet", ""), CUSTOMER_FUNDS, amounts.wallet
    if order.is_cash and order.is_complete:
        driver, restaurant = payee_key("driver", order.driver_id), payee_key("restaurant", order.terms.restaurant_id)
        collector = driver if order.driver_id else restaurant
        yield (CASH_COLLECTED, collector), CUSTOMER_FUNDS, total_of(amounts) - amounts.wallet


def _transfers(order: Order) -> Iterator[Entry]:
    for transfer in order.transfers:
        if not transfer.moved_money:
            continue
        party = transfer.payee.payee_key
        yield (TRANSFERS_HELD, party), GATEWAY_BALANCE, transfer.net_paise
        yield GATEWAY_FEES, GATEWAY_BALANCE, transfer.fee_paise
        if transfer.status == "released":
            share = order.share(transfer.kind)
            earned = share is not None and share.earned and stands_for_share(order, transfer)
            # Money that reached a payee without being earned is that payee's debt.
            yield CUSTOMER_FUNDS if earned else (PAYABLES, party), (TRANSFERS_HELD, party), transfer.net_paise


def _earned(order: Order) -> Iterator[Entry]:
    for share in order.shares:
        if share.earned:
            yield CUSTOMER_FUNDS, (PAYABLES, share.payee.payee_key), payable_paise(order, share)
    if order.is_complete or (order.closing and not order.closing.refund_customer):
        for account, paise in platform_parts(order.terms, order.policy).items():
            yield CUSTOMER_FUNDS, (account, ""), paise
    if order.closing:
        yield from _undelivered(order, order.closing)


def _undelivered(order: Order, closing: CloseUndelivered) -> Iterator[Entry]:
    bearing = order.share("delivery" if closing.borne_by == "driver" else closing.borne_by)
    bearer = (PAYABLES, bearing.payee.payee_key) if bearing else ("undelivered_losses", "")
    if closing.refund_customer:
        yield bearer, CUSTOMER_FUNDS, sum(share.amount_paise for share in order.shares if share.earned)
        return
    yield CUSTOMER_FUNDS, ("delivery_margin", ""), sum(s.amount_paise for s in order.shares if not s.earned)
    if order.is_cash:  # nobody collected it
        yield bearer, CUSTOMER_FUNDS, total_of(order.terms.amounts) - order.terms.amounts.wallet


def _to_customer(order: Order) -> Iterator[Entry]:
    for refund in order.refunds:
        payment = order.payment(refund.payment_id)
        if not refund.is_accepted or payment is None or payment.status != "captured":
            continue
        yield REFUNDS_IN_TRANSIT, GATEWAY_BALANCE, refund.amount_paise
        if refund.status == "processed":
            # A refund that somebody made by hand on an order that goes ahead is the platform's own cost.
            bearer = CUSTOMER_FUNDS if order.must_return(payment) else OUTSIDE_REFUNDS
            yield bearer, REFUNDS_IN_TRANSIT, refund.amount_paise
    for repaid in order.payments:
        yield CUSTOMER_FUNDS, ("manual_refunds", ""), repaid.by_hand_paise
    for credit in order.credits:
        if credit.confirmed_ms:
            yield CUSTOMER_FUNDS, (f"{credit.wallet}_wallet", ""), credit.amount_paise


def _lines(totals: dict[Account, int]) -> list[Posting]:
    return [
        Posting(account=account, party=party, amount_paise=paise)
        for (account, party), paise in sorted(totals.items())
        if paise
    ]
