"""An order as its callers see it."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from splitroute_engine.order.additions import Dispute, Part
from splitroute_engine.order.bearing import deducted_paise
from splitroute_engine.order.charges import charges_of
from splitroute_engine.order.returns import open_failure, owed_paise, refundable_paise, unrefunded_paise
from splitroute_engine.order.shares import is_void, payable_paise, transfer_of
from splitroute_engine.order.split import total_of
from splitroute_engine.order.state import Order, Refund, Share, Transfer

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
                {"id": c.id, "wallet": c.wallet, "amount_paise": c.amount_paise, "credited_at": _time(c.confirmed_ms)}
                for c in order.credits
            ],
            **_additions(order),
            "answer": order.answer or None,
            "answer_reason": order.answer_reason or None,
            "answered_at": _time(order.answered_ms),
            "admin_review": order.admin_review,
            "canceled_by": order.canceled_by or None,
            "cancel_reason": order.cancel_reason or None,
            "schedule_at": _time(terms.schedule_at_ms),
            "paid_at": _time(order.paid_ms),
            "updated_at": _time(order.updated_ms),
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
    payable, transfer = payable_paise(order, share), transfer_of(order, share)
    deducted = 0 if is_void(order, share) else deducted_paise(order, share)
    return {
        "type": share.kind,
        "payee": share.payee.payee_key or None,
        "amount_paise": share.amount_paise,
        "transfer_paise": 0 if is_void(order, share) else share.amount_paise - payable,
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
        "gateway_refund_at": _time(refund.accepted_ms),
        "error_message": refund.error or None,
    }


def _additions(order: Order) -> dict[str, Any]:
    payment = order.payment(order.payment_id)
    can_refund = order.paid_ms and not order.owes_refund
    return {
        "refundable_paise": sum(refundable_paise(order)) if can_refund else 0,
        "refund_owed_paise": owed_paise(order, payment) if payment else 0,
        "refund_needs_attention": any(open_failure(order, each) for each in order.payments) if order.refunds else False,
        "cancellation_charge_paise": order.charge_online_paise + order.charge_wallet_paise,
        "partial_refunds": [_part(part) for part in order.parts],
        "compensations": [
            {
                "id": paid.idempotency_key,
                "payee": paid.payee,
                "amount_paise": paid.amount_paise,
                "borne_by": "restaurant" if paid.bearer else "platform",
                "reason": paid.reason,
                "by": paid.by,
                "at": _time(paid.at_ms),
            }
            for paid in order.compensations
        ],
        "tips": [
            {
                "id": tip.idempotency_key,
                "amount_paise": tip.amount_paise,
                "wallet": tip.wallet,
                "razorpay_order_id": tip.razorpay_order_id or None,
                "razorpay_payment_id": tip.payment_id or None,
                "paid": tip.is_paid,
            }
            for tip in order.tips
        ],
        "disputes": [_dispute(dispute) for dispute in order.disputes],
    }


def _part(part: Part) -> dict[str, Any]:
    return {
        "id": part.idempotency_key,
        "amount_paise": part.amount_paise,
        "online_paise": part.online_paise,
        "wallet_paise": part.amount_paise - part.online_paise,
        "borne_by": part.borne_by,
        "restaurant_paise": part.borne.get("restaurant", 0),
        "driver_paise": part.borne.get("delivery", 0),
        "platform_paise": part.amount_paise - sum(part.borne.values()),
        "receipt": part.receipt or None,
        "reason": part.reason,
        "by": part.by,
        "at": _time(part.at_ms),
    }


def _dispute(dispute: Dispute) -> dict[str, Any]:
    return {
        "id": dispute.id,
        "razorpay_payment_id": dispute.payment_id,
        "status": dispute.status,
        "phase": dispute.phase or None,
        "reason": dispute.reason or None,
        "amount_paise": dispute.amount_paise,
        "deducted_paise": dispute.deducted_paise,
        "borne_by": dispute.borne_by,
        "respond_by": _time(dispute.respond_by_ms),
    }


def _time(milliseconds: int) -> datetime | None:
    return datetime.fromtimestamp(milliseconds / 1000, UTC) if milliseconds else None
