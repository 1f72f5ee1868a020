"""An order's books, as a function of its state. An event's postings are the change that it made to them.

So a fact is booked once however often it is reported, and news in any order ends in the same books.
"""

from collections.abc import Iterator

from splitroute_engine.accounts import (
    CASH_COLLECTED,
    GATEWAY_BALANCE,
    GATEWAY_FEES,
    PAYABLES,
    Account,
    Entry,
    add_up,
    lines,
)
from splitroute_engine.order.bearing import disputes_borne_paise, refunds_borne_paise
from splitroute_engine.order.charges import charges_of
from splitroute_engine.order.returns import due_paise, met_by_chargeback_paise, owed_paise, refunded_paise
from splitroute_engine.order.shares import payable_paise, stands_for_share
from splitroute_engine.order.split import platform_parts, total_of, withheld_parts
from splitroute_engine.order.state import Order, Payment
from splitroute_engine.turn import Turn
from splitroute_schemas.commands import CloseUndelivered
from splitroute_schemas.events import Posting, payee_key

CUSTOMER_FUNDS = "customer_funds", ""
REFUNDS_IN_TRANSIT = "refunds_in_transit", ""
OUTSIDE_REFUNDS = "outside_refunds", ""
DISPUTE_LOSSES = "dispute_losses", ""
TRANSFERS_HELD = "transfers_held"

# While one of these has a balance, the order's money is still on its way.
MOVING_ACCOUNTS = (CUSTOMER_FUNDS[0], REFUNDS_IN_TRANSIT[0], TRANSFERS_HELD)


class OrderTurn(Turn[Order]):
    _entries_booked: list[Entry] | None = None

    def book(self) -> list[Posting]:
        order, self._entries_booked = self.state, entries_of(self.state)
        now = add_up(self._entries_booked)
        change = _since(order.booked, now)
        if not any(change.values()):
            return []
        order.booked = lines(now)
        return lines(change)

    def is_booked(self) -> bool:
        entries = entries_of(self.state)
        return entries == self._entries_booked or not any(_since(self.state.booked, add_up(entries)).values())


def _since(booked: list[Posting], now: dict[Account, int]) -> dict[Account, int]:
    change = dict(now)
    for line in booked:
        account = line.account, line.party
        change[account] = change.get(account, 0) - line.amount_paise
    return change


def entries_of(order: Order) -> list[Entry]:
    entries = [*_from_customer(order), *_transfers(order), *_earned(order)]
    if order.refunds or order.credits or order.disputes or order.is_canceled:
        entries += _to_customer(order)
    if order.parts or order.compensations or order.tips or order.disputes:
        entries += _additions(order)
    return entries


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
    if order.is_sold:
        restaurant = order.shares[0].payee.payee_key
        for account, paise in platform_parts(order.terms, order.policy, restaurant).items():
            yield CUSTOMER_FUNDS, account, paise
    if order.closing:
        yield from _undelivered(order, order.closing)


def _undelivered(order: Order, closing: CloseUndelivered) -> Iterator[Entry]:
    bearing = order.share("delivery" if closing.borne_by == "driver" else closing.borne_by)
    bearer = (PAYABLES, bearing.payee.payee_key) if bearing else ("undelivered_losses", "")
    left = [(share.earned, share.amount_paise - refunds_borne_paise(order, share)) for share in order.shares]
    if closing.refund_customer:
        yield bearer, CUSTOMER_FUNDS, sum(paise for earned, paise in left if earned)
        if order.sale_stands:
            charges = charges_of(order.terms, order.policy.rates)
            for account, paise in withheld_parts(charges, order.shares[0].payee.payee_key).items():
                yield bearer, account, paise
        return
    yield CUSTOMER_FUNDS, ("delivery_margin", ""), sum(paise for earned, paise in left if not earned)
    if order.is_cash:  # nobody collected it
        yield bearer, CUSTOMER_FUNDS, total_of(order.terms.amounts) - order.terms.amounts.wallet


def _to_customer(order: Order) -> Iterator[Entry]:
    for refund in order.refunds:
        payment = order.payment(refund.payment_id)
        if not refund.is_accepted or payment is None or payment.status != "captured":
            continue
        yield REFUNDS_IN_TRANSIT, GATEWAY_BALANCE, refund.amount_paise
        if refund.status == "processed":
            yield CUSTOMER_FUNDS, REFUNDS_IN_TRANSIT, refund.amount_paise
    for payment in order.payments:
        if payment.status == "captured":
            yield CUSTOMER_FUNDS, ("manual_refunds", ""), payment.by_hand_paise
            yield from _beyond_what_is_due(order, payment)
    yield CUSTOMER_FUNDS, ("cancellation_charges", ""), order.charge_online_paise + order.charge_wallet_paise
    for credit in order.credits:
        if credit.confirmed_ms:
            yield CUSTOMER_FUNDS, (f"{credit.wallet}_wallet", ""), credit.amount_paise


def _beyond_what_is_due(order: Order, payment: Payment) -> Iterator[Entry]:
    due = due_paise(order, payment)
    excess = refunded_paise(order, payment) + owed_paise(order, payment) - due
    if excess < 0:
        yield CUSTOMER_FUNDS, DISPUTE_LOSSES, met_by_chargeback_paise(order, payment)
    else:
        # A refund made by hand is the platform's own cost. More than the whole payment is left to be recovered.
        yield OUTSIDE_REFUNDS, CUSTOMER_FUNDS, min(excess, payment.amount_paise - due)


def _additions(order: Order) -> Iterator[Entry]:
    for share in order.shares:
        if share.earned:
            yield (PAYABLES, share.payee.payee_key), CUSTOMER_FUNDS, refunds_borne_paise(order, share)
            yield (PAYABLES, share.payee.payee_key), DISPUTE_LOSSES, disputes_borne_paise(order, share)
    for part in order.parts if order.is_sold else ():
        yield ("refund_costs", ""), CUSTOMER_FUNDS, part.amount_paise - sum(part.borne.values())
    for paid in order.compensations:
        bearer = (PAYABLES, paid.bearer) if paid.bearer else ("compensations", "")
        yield bearer, (PAYABLES, paid.payee), paid.amount_paise
    for tip in order.tips:
        if tip.is_paid:
            source = (f"{tip.wallet}_wallet", "") if tip.wallet else CUSTOMER_FUNDS
            yield source, (PAYABLES, payee_key("driver", order.driver_id)), tip.amount_paise
    for dispute in order.disputes:
        yield ("disputes_open", "") if dispute.is_open else DISPUTE_LOSSES, GATEWAY_BALANCE, dispute.deducted_paise
        if dispute.borne_by == "driver" and dispute.payment_id != order.payment_id:  # a tip's
            yield (PAYABLES, payee_key("driver", order.driver_id)), DISPUTE_LOSSES, dispute.lost_paise
