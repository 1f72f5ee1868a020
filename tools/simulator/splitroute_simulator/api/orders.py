"""Calls under `/v1/orders`."""

from typing import Annotated, Literal

import msgspec

from splitroute_simulator import shapes
from splitroute_simulator.api.call import AMOUNT_PAISE_MIN, Body, Call, Flag, NotesUpdate, check_notes
from splitroute_simulator.api.paging import page
from splitroute_simulator.api.transfers import NewTransfer, add_transfer, check_new_transfers
from splitroute_simulator.entities import Order, Speed
from splitroute_simulator.protocol import Json, Refusal, server_error
from splitroute_simulator.world import DAY_S, World

ORDER_AMOUNT_PAISE_MAX = 50_000_000
RECEIPT_LENGTH_MAX = 40
FETCHABLE_FOR_S = 180 * DAY_S
CAPTURE_WINDOW_MINUTES = 3 * 24 * 60

_Minutes = Annotated[int, msgspec.Meta(ge=12, le=7200)]
_UNKNOWN_BEFORE_PAYMENT = ("fees", "tax", "settlement_status")


class CaptureOptions(Body, kw_only=True):
    automatic_expiry_period: _Minutes | None = None
    manual_expiry_period: _Minutes = CAPTURE_WINDOW_MINUTES
    refund_speed: Speed = "normal"


class CaptureSettings(Body, kw_only=True):
    capture: Literal["automatic", "manual"] = "automatic"
    capture_options: CaptureOptions = msgspec.field(default_factory=CaptureOptions)


class NewOrder(Body, kw_only=True):
    amount: int
    currency: Annotated[str, msgspec.Meta(pattern="^[A-Z]{3}$")]
    receipt: str | None = None
    notes: Json = msgspec.field(default_factory=dict)
    partial_payment: Flag = False
    payment: CaptureSettings = msgspec.field(default_factory=CaptureSettings)
    transfers: list[NewTransfer] | Json = msgspec.field(default_factory=list)


def create(world: World, call: Call) -> Json:
    body = call.parse(NewOrder)
    if isinstance(body.transfers, dict):
        raise server_error()  # As Razorpay does, for an object in place of the array.
    _check_new_order(world, body)
    check_new_transfers(world, body.transfers, amount_available=body.amount)

    order = Order(
        id=world.new_id("order_"),
        created_at=world.now,
        notes=body.notes,
        amount=body.amount,
        currency=body.currency,
        receipt=body.receipt,
        manual_capture=body.payment.capture == "manual",
        capture_window_s=body.payment.capture_options.manual_expiry_period * 60.0,
    )
    world.state.orders.add(order)
    if order.receipt is not None:
        world.state.order_ids_by_receipt.setdefault(order.receipt, []).append(order.id)

    reply = shapes.order(order)
    for wanted in body.transfers:
        transfer = add_transfer(world, call, wanted, source=order.id, order_id=order.id)
        order.transfer_ids.append(transfer.id)
        shape = {key: value for key, value in shapes.transfer(transfer).items() if key not in _UNKNOWN_BEFORE_PAYMENT}
        reply.setdefault("transfers", []).append(shape)
    return reply


def fetch(world: World, call: Call) -> Json:
    order = world.state.orders.find(call.ids[0])
    if world.now - order.created_at > FETCHABLE_FOR_S:
        raise Refusal("Order older than 180 days, please use reports.")
    return _expanded(world, call, order)


def update(world: World, call: Call) -> Json:
    order = world.state.orders.find(call.ids[0])
    body = call.parse(NotesUpdate)
    check_notes(body.notes)
    order.notes = body.notes
    return shapes.order(order)


def list_all(world: World, call: Call) -> Json:
    state = world.state
    receipt, authorized = call.parameter("receipt"), call.parameter("authorized")
    if authorized not in (None, "0", "1"):
        raise Refusal("The selected authorized is invalid.", field="authorized")
    ids = state.orders.ids if receipt is None else state.order_ids_by_receipt.get(receipt, [])
    if authorized == "1":
        matches = (state.orders[order_id] for order_id in state.authorized_payment_by_order)
        ids = [order.id for order in matches if receipt in (None, order.receipt)]
        ids.sort(key=lambda order_id: state.orders[order_id].created_at)
    excluding = state.authorized_payment_by_order if authorized == "0" else ()
    return page(world, call, state.orders, ids, lambda order: _expanded(world, call, order), excluding=excluding)


def list_payments(world: World, call: Call) -> Json:
    order = world.state.orders.find(call.ids[0])
    return page(world, call, world.state.payments, order.payment_ids, shapes.payment)


def _check_new_order(world: World, body: NewOrder) -> None:
    if body.amount < AMOUNT_PAISE_MIN:
        raise Refusal("The amount must be at least INR 1.00", field="amount")
    if body.amount > ORDER_AMOUNT_PAISE_MAX:
        raise Refusal("Amount exceeds maximum amount allowed.", field="amount")
    check_notes(body.notes)
    if body.transfers and body.currency != "INR":
        raise Refusal("The currency should be INR for transfers", field="currency")
    if body.transfers and body.partial_payment:
        raise Refusal("Partial payment is not supported for orders with transfers", field="partial_payment")
    if body.receipt is None:
        return
    if len(body.receipt) > RECEIPT_LENGTH_MAX:
        raise Refusal(f"receipt: the length must be no more than {RECEIPT_LENGTH_MAX}.", field="receipt")
    if not body.receipt.isascii():
        raise Refusal("receipt: must contain ASCII characters only.", field="receipt")
    if world.switches.unique_order_receipts and body.receipt in world.state.order_ids_by_receipt:
        raise Refusal("Duplicate request. This request has already been processed.")


def _expanded(world: World, call: Call, order: Order) -> Json:
    state = world.state
    shape = shapes.order(order)
    for name in call.query.get("expand[]", []):
        if name == "transfers":
            shape["transfers"] = shapes.collection(
                [shapes.transfer(state.transfers[id_]) for id_ in order.transfer_ids]
            )
        elif name in ("payments", "payments.card"):
            shape["payments"] = shapes.collection([shapes.payment(state.payments[id_]) for id_ in order.payment_ids])
        else:
            raise Refusal("The selected expand is invalid.", field="expand")
    return shape
