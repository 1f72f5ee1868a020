"""The driver, and the milestones at which shares are earned."""

from splitroute_engine.order.confirmation import require_paid
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.shares import payable_paise
from splitroute_engine.order.state import Order, ShareKind
from splitroute_engine.turn import Refusal
from splitroute_schemas.calls import Recipient
from splitroute_schemas.commands import AssignDriver, Deliver, PickUp
from splitroute_schemas.events import payee_key


def assign_driver(turn: OrderTurn, command: AssignDriver) -> None:
    order, driver = turn.state, command.driver
    if driver.payee_id == order.driver_id:
        return
    share = order.share("delivery")
    if order.is_canceled:
        raise Refusal("ORDER_CANCELED", "the order is canceled")
    if share is None:
        raise Refusal("NO_DRIVER_NEEDED", f"an order with fulfilment {order.terms.fulfilment} takes no driver")
    if order.status == "delivered":
        raise Refusal("ALREADY_DELIVERED", "the order was delivered by another driver")
    if not driver.active:
        raise Refusal("bank_details_required", "Please fix your bank details in the app to take orders", "driver_id")
    if not driver.available:
        raise Refusal("DRIVER_UNAVAILABLE", "the driver is not approved, or is switched off", "driver_id")
    for transfer in order.transfers:
        if transfer.kind == "delivery" and transfer.role == "share":
            transfer.role = "surplus"
    previous, order.driver_id = order.driver_id, driver.payee_id
    key = payee_key("driver", driver.payee_id)
    share.payee = Recipient(payee_key=key, version=driver.version, account_id=driver.account_id)
    share.payable_reason = ""
    if previous:
        turn.emit("driver_reassigned", driver_id=driver.payee_id, previous_driver_id=previous)
    else:
        turn.emit("driver_assigned", driver_id=driver.payee_id)


def pick_up(turn: OrderTurn, command: PickUp) -> None:
    order = turn.state
    if order.is_picked_up:
        return
    _require_ready(order, command.driver_id)
    order.status = "picked_up"
    order.wallet_debited = order.terms.amounts.wallet > 0
    turn.emit("order_picked_up")
    _earn(turn, "restaurant")


def deliver(turn: OrderTurn, command: Deliver) -> None:
    order = turn.state
    _require_ready(order, command.driver_id)
    if order.status == "delivered":
        return
    if order.share("delivery") is not None and not order.driver_id:
        raise Refusal("NO_DRIVER_ASSIGNED", "assign the driver who delivered, so that the right one is paid")
    order.status = "delivered"
    order.wallet_debited = order.terms.amounts.wallet > 0
    turn.emit("order_delivered")
    _earn(turn, "restaurant")
    _earn(turn, "delivery")


def _require_ready(order: Order, driver_id: str) -> None:
    require_paid(order)
    if order.answer != "yes":
        raise Refusal("NOT_ACCEPTED", "the restaurant has not accepted the order")
    if driver_id not in ("", order.driver_id):
        raise Refusal("WRONG_DRIVER", "that driver is not the one assigned to the order", "driver_id")


def _earn(turn: OrderTurn, kind: ShareKind) -> None:
    share = turn.state.share(kind)
    if share is None or share.earned:
        return
    share.earned = True
    if owed := payable_paise(turn.state, share):
        turn.emit("payable_booked", owed, transfer_type=kind, payee=share.payee.payee_key)
