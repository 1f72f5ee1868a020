"""The payer's side: attempts on an order, their authorisation and their capture."""

from typing import Annotated, Literal

import msgspec

from splitroute_simulator import refunds, shapes, transfers
from splitroute_simulator.entities import Method, Movement, Order, Payment
from splitroute_simulator.fees import payment_fee
from splitroute_simulator.protocol import Json, Refusal
from splitroute_simulator.signatures import sign_checkout
from splitroute_simulator.world import World


class Attempt(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    outcome: Literal["captured", "authorized", "failed"] | None = None  # By default, as the order's capture mode says.
    method: Method = "upi"
    notes: dict[str, str | int | float | bool] = {}
    amount: Annotated[int, msgspec.Meta(ge=1, le=10**12)] | None = None


class Checkout(msgspec.Struct, frozen=True):
    """What Checkout hands to the payer's browser."""

    razorpay_order_id: str
    razorpay_payment_id: str
    razorpay_signature: str


def pay(world: World, order_id: str, attempt: Attempt) -> Checkout:
    order = world.state.orders.find(order_id)
    if _has_successful_payment(world, order):
        raise Refusal("Payment already done for this order.")
    payment = Payment(
        id=world.new_id("pay_"),
        created_at=world.now,
        notes=_payment_notes(world, order, attempt),
        order_id=order.id,
        amount=attempt.amount or order.amount,
        currency=order.currency,
        method=attempt.method,
    )
    world.state.payments.add(payment)
    order.payment_ids.append(payment.id)
    order.status = "attempted"

    if attempt.outcome == "failed":
        payment.status = "failed"
        world.emit("payment.failed", payment=shapes.payment(payment))
    else:
        captures = attempt.outcome == "captured" if attempt.outcome else not order.manual_capture
        _authorize(world, order, payment, captures=captures)
    return Checkout(order.id, payment.id, sign_checkout(world.config.key_secret, order.id, payment.id))


def authorize_late(world: World, payment_id: str) -> Payment:
    """The bank approves a payment that had already been reported as failed."""
    payment = world.state.payments.find(payment_id)
    if payment.status != "failed":
        raise Refusal("Only a failed payment can be authorized late.")
    order = world.state.orders[payment.order_id]
    _authorize(world, order, payment, captures=not order.manual_capture)
    return payment


def capture(world: World, payment: Payment) -> None:
    order = world.state.orders[payment.order_id]
    del world.state.authorized_payment_by_order[order.id]
    world.cancel("expire_payment", payment.id)

    fee = payment_fee(payment.amount, world.switches.gst_rounding)
    payment.status = "captured"
    payment.captured = True
    payment.fee, payment.tax = fee
    world.move(Movement("payment", payment.id, world.now, payment.amount - fee.total_paise, *fee))
    order.status = "paid"
    order.amount_paid = payment.amount
    order.captured_payment_id = payment.id

    captured = shapes.payment(payment)
    world.emit("payment.captured", payment=captured)
    world.emit("order.paid", payment=captured, order=shapes.order(order))
    for transfer_id in order.transfer_ids:
        transfers.start(world, world.state.transfers[transfer_id])


def expire(world: World, payment_id: str) -> None:
    payment = world.state.payments[payment_id]
    del world.state.authorized_payment_by_order[payment.order_id]
    refunds.return_uncaptured(world, payment)


def _authorize(world: World, order: Order, payment: Payment, *, captures: bool) -> None:
    payment.status = "authorized"
    world.emit("payment.authorized", payment=shapes.payment(payment))
    if _has_successful_payment(world, order):
        refunds.return_uncaptured(world, payment)
        return
    world.state.authorized_payment_by_order[order.id] = payment.id
    if captures:
        capture(world, payment)
    else:
        world.schedule("expire_payment", payment.id, order.capture_window_s)


def _has_successful_payment(world: World, order: Order) -> bool:
    return order.status == "paid" or order.id in world.state.authorized_payment_by_order


def _payment_notes(world: World, order: Order, attempt: Attempt) -> Json:
    match world.switches.payment_notes:
        case "payer_wins":
            return order.notes | attempt.notes
        case "order_wins":
            return attempt.notes | order.notes
        case "payer_only":
            return dict(attempt.notes)
