"""The driver, and the milestones at which shares are earned."""

from msgspec.structs import replace

from splitroute_engine.order.confirmation import must_answer, require_paid
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.shares import drop_transfers, payable_paise
from splitroute_engine.order.state import Order, ShareKind, recipient_of
from splitroute_engine.turn import Refusal
from splitroute_schemas.commands import AssignDriver, CloseUndelivered, Deliver, PickUp

_REPLACED_DRIVERS_KEPT = 50


def assign_driver(turn: OrderTurn, command: AssignDriver) -> None:
    order, driver = turn.state, command.driver
    if driver.payee_id == order.driver_id:
        return
    share = order.share("delivery")
    if order.is_canceled:
        raise Refusal("ORDER_CANCELED", "the order is canceled")
    if share is None:
        raise Refusal("NO_DRIVER_NEEDED", f"an order with fulfilment {order.terms.fulfilment} takes no driver")
    _require_open(order)
    if order.status == "delivered":
        raise Refusal("ALREADY_DELIVERED", "the order was delivered by another driver")
    if not driver.active:
        raise Refusal("bank_details_required", "Please fix your bank details in the app to take orders", "driver_id")
    if not driver.available:
        raise Refusal("DRIVER_UNAVAILABLE", "the driver is not approved, or is switched off", "driver_id")
    drop_transfers(order, share)
    previous, order.driver_id = order.driver_id, driver.payee_id
    share.payee = recipient_of("driver", driver)
    share.debt = "to_ask" if driver.in_debt and order.policy.recovers_debts else ""
    if previous:
        order.replaced_driver_ids = [*order.replaced_driver_ids, previous][-_REPLACED_DRIVERS_KEPT:]
        turn.emit("driver_reassigned", driver_id=driver.payee_id, previous_driver_id=previous)
    else:
        turn.emit("driver_assigned", driver_id=driver.payee_id)


def pick_up(turn: OrderTurn, command: PickUp) -> None:
    order = turn.state
    if order.is_picked_up:
        return
    _require_ready(order, command)
    order.status = "picked_up"
    order.wallet_debited = order.terms.amounts.wallet > 0
    turn.emit("order_picked_up")
    earn(turn, "restaurant")


def deliver(turn: OrderTurn, command: Deliver) -> None:
    order = turn.state
    _require_ready(order, command)
    if order.status == "delivered":
        return
    if order.share("delivery") is not None and not order.driver_id:
        raise Refusal("NO_DRIVER_ASSIGNED", "assign the driver who delivered, so that the right one is paid")
    order.status = "delivered"
    order.wallet_debited = order.terms.amounts.wallet > 0
    turn.emit("order_delivered")
    earn(turn, "restaurant")
    earn(turn, "delivery")


def close_undelivered(turn: OrderTurn, command: CloseUndelivered) -> None:
    """The restaurant keeps its share whatever else is decided, since it did its part."""
    order, ride = turn.state, turn.state.share("delivery")
    if order.closing and replace(command, caller=order.closing.caller) == order.closing:
        return
    _require_open(order)
    if order.is_complete:
        raise Refusal("ALREADY_DELIVERED", "the order is complete")
    if not order.is_picked_up or ride is None:
        raise Refusal("NOT_PICKED_UP", "an order that has not been picked up is canceled, not closed")
    if not order.driver_id and (command.pay_driver or command.borne_by == "driver"):
        raise Refusal("NO_DRIVER_ASSIGNED", "the order has no driver to pay or to charge")
    order.status, order.closing, ride.earned = "failed", command, command.pay_driver
    if not command.pay_driver:
        drop_transfers(order, ride)
    turn.emit("order_closed_undelivered", admin=command.admin, reason=command.reason, borne_by=command.borne_by)


def _require_open(order: Order) -> None:
    if order.closing:
        raise Refusal("ORDER_CLOSED", "the order was closed as undelivered")


def _require_ready(order: Order, command: PickUp | Deliver) -> None:
    require_paid(order)
    _require_open(order)
    if order.status == "pending" and must_answer(order, command.gate):
        raise Refusal("NOT_ACCEPTED", "the restaurant has not accepted the order")
    if command.driver_id not in ("", order.driver_id):
        raise Refusal("WRONG_DRIVER", "that driver is not the one assigned to the order", "driver_id")


def earn(turn: OrderTurn, kind: ShareKind) -> None:
    share = turn.state.share(kind)
    if share is None or share.earned:
        return
    share.earned = True
    if owed := payable_paise(turn.state, share):
        turn.emit("payable_booked", owed, transfer_type=kind, payee=share.payee.payee_key)
