"""Reading and capturing payments."""

from splitroute_simulator import checkout, shapes
from splitroute_simulator.api.call import Body, Call, NotesUpdate, check_notes
from splitroute_simulator.api.paging import page
from splitroute_simulator.protocol import Json, Refusal
from splitroute_simulator.world import World


class Capture(Body, kw_only=True):
    amount: int
    currency: str


def fetch(world: World, call: Call) -> Json:
    return shapes.payment(world.state.payments.find(call.ids[0]))


def update(world: World, call: Call) -> Json:
    payment = world.state.payments.find(call.ids[0])
    body = call.parse(NotesUpdate)
    check_notes(body.notes)
    payment.notes = body.notes
    return shapes.payment(payment)


def list_all(world: World, call: Call) -> Json:
    return page(world, call, world.state.payments, world.state.payments.ids, shapes.payment)


def capture(world: World, call: Call) -> Json:
    payment = world.state.payments.find(call.ids[0])
    body = call.parse(Capture)
    if payment.status in ("captured", "refunded"):
        raise Refusal("The payment has already been either captured or voided.")
    if world.state.orders[payment.order_id].status == "paid":
        raise Refusal("Payment already done for this order.")
    if payment.status != "authorized":
        raise Refusal("Only payments which have been authorized and not yet captured can be captured")
    if body.amount != payment.amount:
        raise Refusal("Capture amount must be equal to the amount authorized.", field="amount")
    if body.currency != payment.currency:
        raise Refusal("Capture request currency must be the same as the payment currency.", field="currency")
    checkout.capture(world, payment)
    return shapes.payment(payment)
