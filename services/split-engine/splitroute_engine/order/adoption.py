"""Taking over an order that another system began. Nothing is recorded unless the gateway bears the platform out."""

from functools import partial

from msgspec.structs import replace

from splitroute_engine import work
from splitroute_engine.order import delivery, placing
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.split import check_amounts, split
from splitroute_engine.order.state import Checkout, Order, recipient_of
from splitroute_engine.turn import Answer, Refusal, Work
from splitroute_engine.work import Need
from splitroute_schemas.calls import CallResult, InspectOrder
from splitroute_schemas.commands import AdoptOrder, Reply

INSPECT = "inspect_order"


def adopt(turn: OrderTurn, command: AdoptOrder) -> None:
    order = turn.state
    if order.sequence:
        if not (order.adopted and order.checkout(command.razorpay_order_id)):
            raise Refusal("ORDER_EXISTS", "there is already an order with this id")
        turn.succeeded.append(command.caller)
        return
    command = replace(command, terms=placing.with_handling_fee(order, command), fee_slabs=None)
    check_amounts(command.terms, command.policy)
    if not command.restaurant.active:
        raise Refusal("RESTAURANT_NOT_LINKED", "adopt the restaurant's account first", "restaurant_id")
    if command.driver and command.terms.fulfilment != "delivery":
        raise Refusal("NO_DRIVER_NEEDED", "an order with this fulfilment takes no driver", "driver_id")
    if command.driver and not command.driver.active:
        raise Refusal("bank_details_required", "adopt the driver's account first", "driver_id")
    if command.status == "delivered" and command.terms.fulfilment == "delivery" and not command.driver:
        raise Refusal("NO_DRIVER_ASSIGNED", "name the driver who delivered", "driver_id")
    order.terms, order.policy, order.adopting = command.terms, command.policy, command


def pursue(turn: OrderTurn) -> None:
    """The gateway is asked once. If that fails the order is forgotten, and its caller can ask again."""
    order = turn.state
    assert order.adopting is not None
    if not turn.deleted and any(asked.due_ms <= turn.now_ms for asked in order.work):
        _give_up(turn, order.adopting, _unchecked("no answer from the agent"))
    if turn.deleted:
        return
    gateway_id = order.adopting.razorpay_order_id
    inspect = Need(INSPECT, gateway_id, partial(InspectOrder, razorpay_order_id=gateway_id))
    work.pursue(turn, [inspect], order.policy.timing)


def inspected(turn: OrderTurn, result: CallResult) -> None:
    """Called before the result's facts are applied, which then count as they would for any order."""
    order, command = turn.state, turn.state.adopting
    assert command is not None
    if result.outcome not in ("done", "refused"):
        _give_up(turn, command, _unchecked(result.error))
    elif result.outcome == "done" and result.razorpay_order_id != command.razorpay_order_id:
        # A forgotten attempt's dispatch ids are used again, so its late answer can pass for this one's.
        _give_up(turn, command, _unchecked("the answer was about another Razorpay order"))
    elif mismatch := result.error or _mismatch(order, command, result):
        _give_up(turn, command, Reply(code="ADOPTION_MISMATCH", message=mismatch, field="razorpay_order_id"))
    else:
        _begin(turn, command, result)


def concluded(turn: OrderTurn, _work: Work, _result: CallResult) -> None:
    order, command = turn.state, turn.state.adopting
    if command is None or turn.deleted:
        return
    order.adopting = None
    turn.succeeded.append(command.caller)
    if order.paid_ms:
        order.twin_check_ms = turn.now_ms + order.policy.timing.list_lag_ms


def _give_up(turn: OrderTurn, command: AdoptOrder, reply: Reply) -> None:
    turn.outputs.append(Answer(command.caller, reply))
    turn.deleted = True


def _unchecked(error: str) -> Reply:
    return Reply(code="GATEWAY_UNAVAILABLE", message=f"the order could not be checked: {error}")


def _begin(turn: OrderTurn, command: AdoptOrder, result: CallResult) -> None:
    order, restaurant = turn.state, recipient_of("restaurant", command.restaurant)
    placing.place(turn, command)
    order.adopted, order.shares[0].payee = True, restaurant
    order.checkouts.append(
        Checkout(
            number=1,
            status="open",
            amount_paise=result.order_amount_paise,
            transfer_paise=0,
            restaurant=restaurant,
            created_ms=turn.now_ms,
            razorpay_order_id=command.razorpay_order_id,
        )
    )
    if command.driver:
        order.driver_id, order.shares[1].payee = command.driver.payee_id, recipient_of("driver", command.driver)
    order.status = command.status
    details = {"status": command.status, "contacts_ref": order.terms.contacts_ref}
    turn.emit("order_adopted", result.order_amount_paise, command.razorpay_order_id, **details)
    if order.is_picked_up:
        delivery.earn(turn, "restaurant")
    if order.status == "delivered":
        delivery.earn(turn, "delivery")


def _mismatch(order: Order, command: AdoptOrder, found: CallResult) -> str:
    parts = split(command.terms, command.policy)
    captured = [payment for payment in found.payments if payment.captured]
    if found.noted_order_id not in ("", order.key):
        return "the Razorpay order's notes name another order"
    if parts.online != found.order_amount_paise or any(p.amount_paise != parts.online for p in captured):
        return f"the amounts leave {parts.online} paise to pay online, but Razorpay has {found.order_amount_paise}"
    if any(payment.currency != "INR" for payment in captured):
        return "the payment is not in INR"
    if any(refund.status != "failed" for refund in found.refunds) or any(p.status == "refunded" for p in captured):
        return "the payment has a refund: let the previous system finish this order"
    if not captured and command.status != "pending":
        return f"the order is said to be {command.status}, but no payment has been captured"
    shares = {command.restaurant.account_id: parts.restaurant}
    if command.driver:
        shares[command.driver.account_id] = parts.driver
    for transfer in found.transfers:
        if transfer.status not in ("reversed", "failed") and transfer.amount_paise > shares.pop(transfer.recipient, 0):
            return f"transfer {transfer.id} is not the restaurant's share or the driver's"
    return ""
