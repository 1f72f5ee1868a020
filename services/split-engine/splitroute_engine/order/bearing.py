"""Who bears a partial refund or a lost dispute."""

from splitroute_engine.order.additions import Part
from splitroute_engine.order.returns import met_by_chargeback_paise
from splitroute_engine.order.split import total_of
from splitroute_engine.order.state import Order, Share
from splitroute_engine.rounding import apportion
from splitroute_schemas.finance import BorneBy

_SHARE_OF = {"restaurant": "restaurant", "driver": "delivery"}


def borne(order: Order, amount_paise: int, borne_by: BorneBy, earlier: list[Part]) -> dict[str, int]:
    """By kind of share; the platform bears the rest. Pro rata goes by what `earlier` refunds have left of each."""
    if borne_by != "pro_rata":
        return {_SHARE_OF[borne_by]: amount_paise} if borne_by in _SHARE_OF else {}
    left = [share.amount_paise - sum(part.borne.get(share.kind, 0) for part in earlier) for share in order.shares]
    platform = total_of(order.terms.amounts) - sum(part.amount_paise for part in earlier) - sum(left)
    weights = [max(paise, 0) for paise in (*left, platform)]
    if not any(weights):
        return {}
    return {share.kind: paise for share, paise in zip(order.shares, apportion(amount_paise, weights), strict=False)}


def refunds_borne_paise(order: Order, share: Share) -> int:
    return sum(part.borne.get(share.kind, 0) for part in order.parts)


def disputes_borne_paise(order: Order, share: Share) -> int:
    """Nobody bears a loss on a share that it has not earned, or on money that was to go back in any case."""
    payment = order.payment(order.payment_id)
    if not order.disputes or not share.earned or order.owes_refund or payment is None:
        return 0
    total, not_a_loss = 0, met_by_chargeback_paise(order, payment)
    for dispute in order.disputes:
        if dispute.payment_id == payment.id:
            loss, not_a_loss = max(0, dispute.lost_paise - not_a_loss), max(0, not_a_loss - dispute.lost_paise)
            total += borne(order, loss, dispute.borne_by, order.parts[: dispute.parts_before]).get(share.kind, 0)
    return total


def deducted_paise(order: Order, share: Share) -> int:
    if not (order.parts or order.disputes):
        return 0
    return refunds_borne_paise(order, share) + disputes_borne_paise(order, share)
