"""An order's refunds, compensations, tips and disputes, as its callers see them."""

from typing import Any

from splitroute_engine.order.additions import Dispute, Part
from splitroute_engine.order.returns import open_failure, owed_paise, refundable_paise
from splitroute_engine.order.state import Order, Payment
from splitroute_engine.order.times import time_of


def additions_shown(order: Order, payment: Payment | None) -> dict[str, Any]:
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
                "at": time_of(paid.at_ms),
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
        "at": time_of(part.at_ms),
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
        "respond_by": time_of(dispute.respond_by_ms),
    }
