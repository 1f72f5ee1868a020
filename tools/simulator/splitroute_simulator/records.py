"""The whole truth, without list lag, for a test to compare its own books with."""

from splitroute_simulator import onboarding, shapes
from splitroute_simulator.entities import Account, Settlement
from splitroute_simulator.protocol import Json
from splitroute_simulator.world import World


def all_records(world: World) -> Json:
    state = world.state
    refunds = state.refunds.by_id.values()
    return {
        "now": state.now,
        "merchant_id": world.merchant_id,
        "balance": state.balance,
        "opening_balance": state.opening_balance,
        "orders": [shapes.order(order) for order in state.orders.by_id.values()],
        "payments": [shapes.payment(payment) for payment in state.payments.by_id.values()],
        "transfers": [
            shapes.transfer(transfer) | {"released_at": transfer.released_at, "release_calls": transfer.release_calls}
            for transfer in state.transfers.by_id.values()
        ],
        "reversals": [shapes.reversal(reversal, world.merchant_id) for reversal in state.reversals.by_id.values()],
        "refunds": [shapes.refund(refund) for refund in refunds if not refund.automatic],
        "refund_fees": {refund.id: refund.fee for refund in refunds if refund.fee},
        "automatic_refunds": [shapes.refund(refund) for refund in refunds if refund.automatic],
        "disputes": [shapes.dispute(dispute) for dispute in state.disputes.by_id.values()],
        "settlements": [settlement_record(item) for item in state.settlements.by_id.values()],
        "recipient_settlements": [settlement_record(item) for item in state.recipient_settlements.by_id.values()],
        "adjustments": list(state.adjustments),
        "accounts": [account_record(world, account) for account in state.accounts.by_id.values()],
        "calls": dict(state.calls),
        "pending_work": len(state.work),
        "pending_webhooks": len(state.outbox.deliveries),
    }


def settlement_record(settlement: Settlement) -> Json:
    return shapes.settlement(settlement) | {"recipient": settlement.recipient}


def account_record(world: World, account: Account) -> Json:
    return onboarding.account_shape(world, account) | {
        "balance": account.balance,
        "activation_status": account.activation_status,
        "product_id": account.product.id if account.product else None,
        "stakeholders": [account.stakeholder] if account.stakeholder else [],
        "settlements": dict(account.product.settlements) if account.product else {},
    }
