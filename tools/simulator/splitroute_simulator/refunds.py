"""The life of a refund: pending, then processed or failed."""

from splitroute_simulator import shapes
from splitroute_simulator.entities import Movement, Payment, Refund
from splitroute_simulator.world import World


def start(world: World, refund: Refund) -> None:
    payment = world.state.payments[refund.payment_id]
    world.state.refunds.add(refund)
    payment.refund_ids.append(refund.id)
    payment.amount_refunded += refund.amount
    if payment.amount_refunded == payment.amount:
        payment.status = "refunded"
    if not refund.automatic:
        world.move(Movement("refund", refund.id, world.now, -refund.amount - refund.fee, refund.fee, refund.tax))
    world.schedule("finish_refund", refund.id, world.switches.refund_delay_s)
    _announce(world, "refund.created", refund)


def return_uncaptured(world: World, payment: Payment) -> None:
    """Razorpay's own refund of money that it authorised and will not capture."""
    refund = Refund(
        id=world.new_id("rfnd_"),
        created_at=world.now,
        notes={},
        payment_id=payment.id,
        amount=payment.amount,
        currency=payment.currency,
        automatic=True,
    )
    start(world, refund)


def finish(world: World, refund_id: str) -> None:
    refund = world.state.refunds[refund_id]
    if refund.doomed:
        fail(world, refund)
        return
    if refund.speed_processed == "instant" and not world.switches.instant_refunds:
        refund.speed_processed = "normal"
        _return_fee(world, refund)
        _announce(world, "refund.speed_changed", refund)
    refund.status = "processed"
    _announce(world, "refund.processed", refund)


def fail(world: World, refund: Refund) -> None:
    """The money comes back to the balance. Reversals stand and the receipt stays used."""
    world.cancel("finish_refund", refund.id)
    refund.status = "failed"
    _credit(world, refund, refund.amount, f"Failed refund {refund.id}")
    _return_fee(world, refund)
    if world.switches.failed_refund_restores_payment:
        payment = world.state.payments[refund.payment_id]
        payment.amount_refunded -= refund.amount
        payment.status = "captured"
    _announce(world, "refund.failed", refund)


def _return_fee(world: World, refund: Refund) -> None:
    if refund.fee:
        _credit(world, refund, refund.fee, f"Fee returned for instant refund {refund.id}")
        refund.fee = refund.tax = 0


def _credit(world: World, refund: Refund, amount: int, description: str) -> None:
    adjustment_id = world.new_id("adj_")
    world.move(
        Movement("adjustment", adjustment_id, world.now, amount, payment_id=refund.payment_id, description=description)
    )


def _announce(world: World, event: str, refund: Refund) -> None:
    world.emit(event, refund=shapes.refund(refund), payment=shapes.payment(world.state.payments[refund.payment_id]))
