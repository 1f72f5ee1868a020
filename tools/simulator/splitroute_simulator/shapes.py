"""Entities as Razorpay writes them in replies and webhooks."""

from splitroute_simulator.entities import Dispute, Order, Payment, Refund, Reversal, Settlement, Transfer
from splitroute_simulator.protocol import Json

# Each way a transfer fails, by `error.reason`. Razorpay documents the first two; the rest stand for its others.
_TRANSFER_FAILURES = {
    "insufficient_balance": (
        "BAD_REQUEST_TRANSFER_INSUFFICIENT_BALANCE",
        "Transfer failed due to insufficient balance",
    ),
    "transfer_amount_higher_than_balance": (
        "BAD_REQUEST_PAYMENT_FEES_GREATER_THAN_AMOUNT",
        "The transfers and fees add up to more than the payment",
    ),
    "linked_account_not_active": ("BAD_REQUEST_ERROR", "The linked account cannot receive transfers"),
    "server_error": ("SERVER_ERROR", "The transfer could not be processed"),
}
_PAYMENT_FAILURE = {
    "error_code": "BAD_REQUEST_ERROR",
    "error_description": "The bank did not answer in time.",
    "error_source": "bank",
    "error_step": "payment_authorization",
    "error_reason": "payment_timed_out",
}
_NO_PAYMENT_FAILURE = dict.fromkeys(_PAYMENT_FAILURE)
_EVIDENCE_KINDS = (
    "summary",
    "shipping_proof",
    "billing_proof",
    "cancellation_proof",
    "customer_communication",
    "proof_of_service",
    "explanation_letter",
    "refund_confirmation",
    "access_activity_log",
    "refund_cancellation_policy",
    "term_and_conditions",
    "others",
)


def collection(items: list[Json]) -> Json:
    return {"entity": "collection", "count": len(items), "items": items}


def notes(pairs: Json) -> Json | list[object]:
    """Empty notes come back as an array."""
    return dict(pairs) or []


def order(order: Order) -> Json:
    return {
        "id": order.id,
        "entity": "order",
        "amount": order.amount,
        "amount_paid": order.amount_paid,
        "amount_due": max(order.amount - order.amount_paid, 0),
        "currency": order.currency,
        "receipt": order.receipt,
        "offer_id": None,
        "status": order.status,
        "attempts": len(order.payment_ids),
        "notes": notes(order.notes),
        "created_at": int(order.created_at),
    }


def payment(payment: Payment) -> Json:
    refund_status = "full" if payment.amount_refunded == payment.amount else "partial"
    return {
        "id": payment.id,
        "entity": "payment",
        "amount": payment.amount,
        "currency": payment.currency,
        "status": payment.status,
        "order_id": payment.order_id,
        "invoice_id": None,
        "international": False,
        "method": payment.method,
        "amount_refunded": payment.amount_refunded,
        "refund_status": refund_status if payment.amount_refunded else None,
        "captured": payment.captured,
        "description": None,
        "card_id": payment.id.replace("pay_", "card_") if payment.method in ("card", "emi") else None,
        "bank": "HDFC" if payment.method == "netbanking" else None,
        "wallet": "mobikwik" if payment.method == "wallet" else None,
        "vpa": "payer@example" if payment.method == "upi" else None,
        "email": "payer@example.com",
        "contact": "+919000000000",
        "notes": notes(payment.notes),
        "fee": payment.fee,
        "tax": payment.tax,
        **(_PAYMENT_FAILURE if payment.status == "failed" else _NO_PAYMENT_FAILURE),
        "acquirer_data": {},
        "created_at": int(payment.created_at),
    }


def transfer(transfer: Transfer) -> Json:
    unsettled_status = ("on_hold" if transfer.on_hold else "pending") if transfer.with_recipient else None
    return {
        "id": transfer.id,
        "entity": "transfer",
        "status": transfer.status,
        "source": transfer.source,
        "recipient": transfer.recipient,
        "amount": transfer.amount,
        "currency": "INR",
        "amount_reversed": transfer.amount_reversed,
        "fees": transfer.fees,
        "tax": transfer.tax,
        "notes": notes(transfer.notes),
        "linked_account_notes": list(transfer.linked_account_notes),
        "on_hold": transfer.on_hold,
        "on_hold_until": transfer.on_hold_until,
        "settlement_status": "settled" if transfer.settled else unsettled_status,
        "recipient_settlement_id": transfer.settlement_id,
        "created_at": int(transfer.created_at),
        "processed_at": None if transfer.processed_at is None else int(transfer.processed_at),
        "error": _transfer_error(transfer),
    }


def _transfer_error(transfer: Transfer) -> Json:
    code, description = _TRANSFER_FAILURES[transfer.failure] if transfer.failure else (None, None)
    return {
        "code": code,
        "description": description,
        "reason": transfer.failure,
        "field": None,
        "step": "transfer_processing" if code else None,
        "id": transfer.id,
        "source": "transfer" if code else None,
        "metadata": None,
    }


def reversal(reversal: Reversal, merchant_id: str) -> Json:
    return {
        "id": reversal.id,
        "entity": "reversal",
        "transfer_id": reversal.transfer_id,
        "amount": reversal.amount,
        "fee": 0,
        "tax": 0,
        "currency": "INR",
        "notes": notes(reversal.notes),
        "initiator_id": merchant_id.removeprefix("acc_"),
        "customer_refund_id": reversal.customer_refund_id,
        "created_at": int(reversal.created_at),
    }


def refund(refund: Refund) -> Json:
    return {
        "id": refund.id,
        "entity": "refund",
        "amount": refund.amount,
        "currency": refund.currency,
        "payment_id": refund.payment_id,
        "notes": notes(refund.notes),
        "receipt": refund.receipt,
        "acquirer_data": {"arn": None},
        "created_at": int(refund.created_at),
        "batch_id": None,
        "status": refund.status,
        "speed_requested": refund.speed_requested,
        "speed_processed": refund.speed_processed,
    }


def dispute(dispute: Dispute) -> Json:
    return {
        "id": dispute.id,
        "entity": "dispute",
        "payment_id": dispute.payment_id,
        "amount": dispute.amount,
        "currency": dispute.currency,
        "amount_deducted": dispute.amount_deducted,
        "reason_code": dispute.reason_code,
        "respond_by": dispute.respond_by,
        "status": dispute.status,
        "evidence": {
            "amount": dispute.amount,
            **dict.fromkeys(_EVIDENCE_KINDS),
            "submitted_at": dispute.evidence_submitted_at,
        },
        "phase": dispute.phase,
        "created_at": int(dispute.created_at),
    }


def settlement(settlement: Settlement) -> Json:
    return {
        "id": settlement.id,
        "entity": "settlement",
        "amount": settlement.amount,
        "status": settlement.status,
        "fees": 0,
        "tax": 0,
        "utr": settlement.utr,
        "created_at": int(settlement.created_at),
    }
