"""Keeps each payee's own state in step with what this order's books say of it."""

from collections import defaultdict

from msgspec.structs import astuple

from splitroute_engine.accounts import CASH_COLLECTED, PAYABLES
from splitroute_engine.order.charges import charges_of
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.shares import transfer_of
from splitroute_engine.order.state import Order, Share
from splitroute_schemas.events import is_payee_key
from splitroute_schemas.messages import Accrual, Dues
from splitroute_schemas.policy import Rates

_NOTHING = Dues()


def tell(turn: OrderTurn) -> None:
    """Call it once the books are up to date."""
    order, now = turn.state, _dues(turn.state)
    if now == order.told:
        return
    rates = order.policy.rates or Rates()
    for payee in sorted(now.keys() | order.told.keys()):
        pairs = zip(astuple(now.get(payee, _NOTHING)), astuple(order.told.get(payee, _NOTHING)), strict=True)
        change = Dues(**{name: a - b for name, (a, b) in zip(Dues.__struct_fields__, pairs, strict=True)})
        if change != _NOTHING:
            tax = {"tax_year": rates.tax_year, "tds_threshold_paise": rates.tds_threshold_paise}
            turn.outputs.append(Accrual(sender=order.key, to=payee, change=change, **tax))
    order.told = now


def _dues(order: Order) -> dict[str, Dues]:
    dues: dict[str, Dues] = defaultdict(Dues)
    for line in order.booked:
        if line.account == PAYABLES and is_payee_key(line.party):
            dues[line.party].payable = -line.amount_paise
        elif line.account == CASH_COLLECTED:
            dues[line.party].cash = line.amount_paise
    for share in order.shares:
        payee = share.payee.payee_key
        if share.earned and (transfer := transfer_of(order, share)) and transfer.reversing_to_paise:
            dues[payee].returning = max(0, transfer.reversing_to_paise - transfer.reversed_paise)
        if share.earned and payee in dues and dues[payee].payable > 0:
            if order.is_disputed(order.payment_id):
                dues[payee].waiting = dues[payee].payable
            else:
                unsure = share.transfer_paise if _may_yet_be_transferred(order, share) else 0
                if share.kind == "delivery":
                    unsure += sum(tip.amount_paise for tip in order.tips if order.is_disputed(tip.payment_id))
                dues[payee].waiting = min(dues[payee].payable, unsure)
    if (rates := order.policy.rates) and rates.tds_ppm and order.sale_stands:
        charges, restaurant = charges_of(order.terms, rates), dues[order.shares[0].payee.payee_key]
        restaurant.gross, restaurant.tds_deferred = charges.gross, charges.tds_deferred
    return dict(dues)


def _may_yet_be_transferred(order: Order, share: Share) -> bool:
    """After a failure, we or Razorpay try again. Paying the share out meanwhile could pay it twice."""
    transfer = transfer_of(order, share)
    if transfer is None or transfer.moved_money:
        return transfer is None and share.retry_ms > 0
    return transfer.status == "failed" or bool(share.payable_reason)
