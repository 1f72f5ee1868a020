"""An order as its callers see it."""

from typing import Any

import msgspec

from splitroute_engine.order.additions_view import additions_shown
from splitroute_engine.order.bearing import deducted_paise
from splitroute_engine.order.charges import charges_of
from splitroute_engine.order.returns import open_failure, owed_paise, unrefunded_paise
from splitroute_engine.order.shares import is_void, payable_paise, transfer_of
from splitroute_engine.order.split import total_of
from splitroute_engine.order.state import Order, Refund, Share, Transfer
from splitroute_engine.order.times import time_of

_REFUND_STATUS = {"requested": "pending", "pending": "pending", "processed": "success", "failed": "failed"}


def payment_status(order: Order) -> str:
    if order.is_cash:
        return "paid" if order.is_complete else "unpaid"
    if not order.paid_ms:
        claimed = not order.is_canceled and any(p.claimed and p.status != "captured" for p in order.payments)
        return "processing" if claimed else "unpaid"
    if order.owes_refund:
        return _refund_status(order)
    if all(s.settled or is_void(order, s) for s in order.shares if s.kind == "restaurant" or s.amount_paise):
        return "paid"
    return "partially_released" if any(share.settled for share in order.shares) else "paid_held"


def describe(order: Order) -> bytes:
    terms, total = order.terms, total_of(order.terms.amounts)
    payment, checkout = order.payment(order.payment_id), order.current_checkout()
    return msgspec.json.encode(
        {
            "id": order.key,
            "number": terms.number,
            "order_status": order.status,
            "payment_status": payment_status(order),
            "payment_method": terms.payment_method,
            "fulfilment": terms.fulfilment,
            "customer_id": terms.customer_id,
            "restaurant_id": terms.restaurant_id,
            "driver_id": order.driver_id or None,
            "zone": terms.zone or None,
            "amounts": terms.amounts,
            "total_paise": total,
            "online_payable_paise": 0 if order.is_cash else total - terms.amounts.wallet,
            "platform_share_paise": total - sum(share.amount_paise for share in order.shares),
            "rates": order.policy.rates,
            "charges": charges_of(terms, order.policy.rates)._asdict() if order.policy.rates else None,
            "shares": [_share(order, share) for share in order.shares],
            "razorpay_order_id": (checkout and checkout.razorpay_order_id) or None,
            "razorpay_payment_id": order.payment_id or None,
            "captured_amount_paise": payment.amount_paise if payment else 0,
            "transfers": [_transfer(transfer) for transfer in order.transfers if transfer.status != "void"],
            "refunds": [_refund(refund) for refund in order.refunds if refund.status != "void"],
            "wallet_credits": [
                {"id": c.id, "wallet": c.wallet, "amount_paise": c.amount_paise, "credited_at": time_of(c.confirmed_ms)}
                for c in order.credits
            ],
            **additions_shown(order, payment),
            "answer": order.answer or None,
            "answer_reason": order.answer_reason or None,
            "answered_at": time_of(order.answered_ms),
            "admin_review": order.admin_review,
            "canceled_by": order.canceled_by or None,
            "cancel_reason": order.cancel_reason or None,
            "schedule_at": time_of(terms.schedule_at_ms),
            "paid_at": time_of(order.paid_ms),
            "updated_at": time_of(order.updated_ms),
            "sequence": order.sequence,
        }
    )


def _refund_status(order: Order) -> str:
    payment = order.payment(order.payment_id)
    if payment is None:
        return "refunded"
    if payment.repaid_by == "wallet":
        credited = all(credit.confirmed_ms for credit in order.credits if credit.wallet == "cash")
        return "refunded_to_wallet" if credited else "refund_failed"
    if payment.repaid_by == "manual":
        return "refunded"
    if owed_paise(order, payment):
        return "refund_failed" if open_failure(order, payment) else "refund_pending"
    # The order does not wait for what goes back beyond its due, such as a cancellation charge waived by hand.
    unconfirmed = sum(r.amount_paise for r in order.refunds if r.payment_id == payment.id and r.status == "pending")
    beyond_due = order.charge_online_paise - unrefunded_paise(order, payment)
    return "refund_pending" if unconfirmed > max(beyond_due, 0) else "refunded"


def _share(order: Order, share: Share) -> dict[str, Any]:
    payable, void = payable_paise(order, share), is_void(order, share)
    transfer = transfer_of(order, share) if payable else None
    deducted = 0 if void else deducted_paise(order, share)
    return {
        "type": share.kind,
        "payee": share.payee.payee_key or None,
        "amount_paise": share.amount_paise,
        "transfer_paise": 0 if void else share.amount_paise - payable,
        "deducted_paise": deducted,
        "payable_paise": payable - deducted,
        "payable_reason": (payable and (share.payable_reason or (transfer and transfer.error))) or None,
        "earned": share.earned,
    }


def _transfer(transfer: Transfer) -> dict[str, Any]:
    status = "reversed" if not transfer.net_paise else "created" if transfer.status == "requested" else transfer.status
    return {
        "type": transfer.kind or None,
        "razorpay_transfer_id": transfer.razorpay_id or None,
        "linked_account_id": transfer.payee.account_id,
        "amount_paise": transfer.amount_paise,
        "reversed_paise": transfer.reversed_paise,
        "status": status,
        "on_hold": status in ("created", "on_hold"),
        "error_message": transfer.error or None,
    }


def _refund(refund: Refund) -> dict[str, Any]:
    repaid_by = refund.repaid_by
    return {
        "razorpay_refund_id": refund.razorpay_id or None,
        "razorpay_payment_id": refund.payment_id,
        "receipt": refund.receipt or None,
        "amount_paise": refund.amount_paise,
        "status": "manually_refunded" if repaid_by == "manual" else _REFUND_STATUS[refund.status],
        "refund_method": repaid_by or "original",
        "speed": refund.speed or None,
        "gateway_refund_at": time_of(refund.accepted_ms),
        "error_message": refund.error or None,
    }
