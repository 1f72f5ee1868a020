"""How much of each payment must go back to the customer, and how much of that is still to go."""

from splitroute_engine.order.state import Order, Payment, Refund


def due_paise(order: Order, payment: Payment) -> int:
    is_own = payment.id == order.payment_id
    if order.must_return(payment):
        return payment.amount_paise - (order.charge_online_paise if is_own else 0)
    return sum(part.online_paise for part in order.parts) if is_own else 0


def refunded_paise(order: Order, payment: Payment) -> int:
    """What the gateway has agreed to return, or has gone back another way."""
    accepted = sum(r.amount_paise for r in order.refunds if r.payment_id == payment.id and r.is_accepted)
    return accepted + payment.repaid_paise


def charged_back_paise(order: Order, payment: Payment) -> int:
    return sum(dispute.lost_paise for dispute in order.disputes if dispute.payment_id == payment.id)


def unrefunded_paise(order: Order, payment: Payment) -> int:
    if not (order.refunds or order.disputes):
        return payment.amount_paise - payment.repaid_paise
    return payment.amount_paise - refunded_paise(order, payment) - charged_back_paise(order, payment)


def owed_paise(order: Order, payment: Payment) -> int:
    if not (order.parts or order.must_return(payment)):
        return 0
    due, left = due_paise(order, payment), unrefunded_paise(order, payment)
    if order.must_return(payment):
        return max(0, left - (payment.amount_paise - due))
    if not due:
        return 0
    gifts = sum(r.amount_paise for r in order.refunds if r.payment_id == payment.id and _is_gift(r))
    return max(0, min(due - refunded_paise(order, payment) + gifts, left))


def met_by_chargeback_paise(order: Order, payment: Payment) -> int:
    """What was due to the customer anyway, and their bank has returned in our place."""
    unmet = due_paise(order, payment) - refunded_paise(order, payment) - owed_paise(order, payment)
    return min(max(unmet, 0), charged_back_paise(order, payment))


def refundable_paise(order: Order) -> tuple[int, int]:
    """What no refund has claimed yet: of the online payment, and of the wallet's part."""
    payment = order.payment(order.payment_id)
    online = max(0, unrefunded_paise(order, payment) - owed_paise(order, payment)) if payment else 0
    return online, order.terms.amounts.wallet - wallet_due_paise(order)


def wallet_due_paise(order: Order) -> int:
    """To the promotional wallet, for partial refunds."""
    return sum(part.amount_paise - part.online_paise for part in order.parts)


def latest_attempt(order: Order, payment: Payment) -> Refund | None:
    return next((r for r in reversed(order.refunds) if r.payment_id == payment.id and r.receipt), None)


def open_failure(order: Order, payment: Payment) -> Refund | None:
    """The failed attempt that a person must deal with before any more of this payment is refunded."""
    attempt = latest_attempt(order, payment)
    is_open = attempt and attempt.status == "failed" and not attempt.closed and owed_paise(order, payment)
    return attempt if is_open else None


def _is_gift(refund: Refund) -> bool:
    return refund.is_accepted and not refund.receipt and not refund.stands_in
