"""Rows of the settlement report: a movement, with what Razorpay knows of the entity behind it."""

from splitroute_simulator import transfers
from splitroute_simulator.entities import Movement, Payment, Settlement
from splitroute_simulator.protocol import Json
from splitroute_simulator.world import World

_CARD = {"card_network": "Visa", "card_issuer": "HDFC", "card_type": "debit"}


def row(world: World, settlement: Settlement, movement: Movement) -> Json:
    return {
        "entity_id": movement.entity_id,
        "type": world.switches.reversal_row_type if movement.kind == "reversal" else movement.kind,
        "debit": max(-movement.change, 0),
        "credit": max(movement.change, 0),
        "amount": abs(movement.change + movement.fee),
        "currency": "INR",
        "fee": movement.fee,
        "tax": movement.tax,
        "on_hold": False,
        "settled": True,
        "created_at": int(movement.at),
        "settled_at": int(settlement.created_at),
        "settlement_id": settlement.id,
        "posted_at": None,
        "credit_type": "default",
        "description": movement.description,
        "notes": None,
        "payment_id": movement.payment_id,
        "settlement_utr": settlement.utr,
        "order_id": None,
        "order_receipt": None,
        "method": None,
        **dict.fromkeys(_CARD),
        "dispute_id": movement.dispute_id,
    } | _entity_columns(world, movement)


def _entity_columns(world: World, movement: Movement) -> Json:
    state = world.state
    match movement.kind:
        case "payment":
            payment = state.payments[movement.entity_id]
            dispute_ids = state.dispute_ids_by_payment.get(payment.id)
            return _payment_columns(world, payment) | {
                "created_at": int(payment.created_at),
                "notes": payment.notes or None,
                "dispute_id": dispute_ids[-1] if dispute_ids else None,
            }
        case "refund":
            refund = state.refunds[movement.entity_id]
            columns = _payment_columns(world, state.payments[refund.payment_id])
            return columns | {"notes": refund.notes or None, "payment_id": refund.payment_id}
        case "transfer":
            transfer = state.transfers[movement.entity_id]
            source = transfers.payment_of(world, transfer)
            return {
                "created_at": int(transfer.created_at),
                "on_hold": transfer.on_hold,
                "notes": transfer.notes or None,
                "payment_id": source.id if source else None,
            }
        case "reversal":
            return {"notes": state.reversals[movement.entity_id].notes or None}
        case "adjustment":
            return {"settlement_utr": None}  # As in Razorpay's sample.


def _payment_columns(world: World, payment: Payment) -> Json:
    return {
        "currency": payment.currency,
        "order_id": payment.order_id,
        "order_receipt": world.state.orders[payment.order_id].receipt,
        "method": payment.method,
        **(_CARD if payment.method in ("card", "emi") else {}),
    }
