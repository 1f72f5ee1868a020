"""What becomes of an order that nothing more happens to: an alert if its money is stuck, and in the end deletion."""

from splitroute_engine.accounts import PAYABLES
from splitroute_engine.order.postings import MOVING_ACCOUNTS, OrderTurn
from splitroute_engine.order.state import Order
from splitroute_schemas.events import is_payee_key
from splitroute_schemas.policy import DAY_MS

STALLED_AFTER_MS = 2 * DAY_MS
KEEP_SETTLED_MS = 200 * DAY_MS


def watch(turn: OrderTurn) -> None:
    order = turn.state
    if order.disputes and any(dispute.is_open for dispute in order.disputes):
        return  # it has alerts of its own
    if not order.has_ended or any(line.account in MOVING_ACCOUNTS for line in order.booked):
        order.stall_reported = order.stall_reported and turn.last_event is None
        quiet_since_ms = max(order.updated_ms, order.terms.schedule_at_ms if not order.has_ended else 0)
        if not order.stall_reported and turn.reached(quiet_since_ms + STALLED_AFTER_MS):
            order.stall_reported = True
            turn.alert("order_stalled", f"nothing has happened for two days, and the order waits for {_awaited(order)}")
    elif not turn.due_ms and not order.disputes and not _has_strangers_debt(order):
        turn.deleted = turn.reached(order.updated_ms + KEEP_SETTLED_MS)


def _has_strangers_debt(order: Order) -> bool:
    """What a payee owes or is owed lives on in its own state. Anybody else's debt has nowhere else to be."""
    return any(line.account == PAYABLES and not is_payee_key(line.party) for line in order.booked)


def _awaited(order: Order) -> str:
    if not order.has_ended:
        return "delivery: report it, or close the order" if order.is_picked_up else "pickup: report it, or cancel"
    if any(not credit.confirmed_ms for credit in order.credits):
        return "the platform to confirm a wallet credit"
    if any(transfer.status == "on_hold" and transfer.net_paise for transfer in order.transfers):
        return "a transfer to be released or reversed"
    return "a refund to be settled"
