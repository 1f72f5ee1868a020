"""The life of a transfer: processing, failure and retry, holds and reversals."""

import msgspec

from splitroute_simulator import shapes
from splitroute_simulator.entities import Account, Movement, Payment, Reversal, Transfer
from splitroute_simulator.fees import transfer_fee
from splitroute_simulator.protocol import Json
from splitroute_simulator.world import DAY_S, World

ORDER_TRANSFER_RETRIES_MAX = 3


def of_payment(world: World, payment: Payment) -> list[Transfer]:
    """Every transfer that draws on a payment, those of its order included."""
    order = world.state.orders[payment.order_id]
    from_order = order.transfer_ids if order.captured_payment_id == payment.id else []
    return [world.state.transfers[transfer_id] for transfer_id in from_order + payment.transfer_ids]


def amount_drawn(world: World, transfer: Transfer) -> int:
    """How much of its payment a transfer uses up."""
    if transfer.status == "failed":
        return 0
    return transfer.amount_left if world.switches.reversal_frees_transfer_cap else transfer.amount


def cost(world: World, amount: int) -> int:
    """What a transfer takes from the platform's balance."""
    return amount + transfer_fee(amount, world.switches.gst_rounding).total_paise


def can_receive(world: World, account: Account) -> bool:
    return account.activation_status == "activated" and world.now >= account.created_at + world.switches.cooling_s


def start(world: World, transfer: Transfer) -> None:
    transfer.status = "pending"
    world.schedule("process_transfer", transfer.id, world.switches.transfer_delay_s)


def process(world: World, transfer_id: str) -> None:
    transfer = world.state.transfers[transfer_id]
    transfer.failure = reason_to_fail(world, transfer)
    transfer.doomed = False
    if transfer.failure:
        transfer.status = "failed"
        if transfer.from_order and transfer.retries < ORDER_TRANSFER_RETRIES_MAX:
            world.schedule("retry_transfer", transfer.id, DAY_S)
        world.emit("transfer.failed", transfer=shapes.transfer(transfer))
        return

    transfer.status = "processed"
    transfer.processed_at = world.now
    fee = transfer_fee(transfer.amount, world.switches.gst_rounding)
    transfer.fees, transfer.tax = fee
    world.move(Movement("transfer", transfer.id, world.now, -transfer.amount - transfer.fees, *fee))
    world.state.accounts[transfer.recipient].balance += transfer.amount
    world.state.unsettled_transfer_ids.append(transfer.id)
    set_hold(world, transfer, on_hold=transfer.on_hold, until=transfer.on_hold_until)
    world.emit("transfer.processed", transfer=shapes.transfer(transfer) | {"settlement_status": None})


def retry(world: World, transfer_id: str) -> None:
    """Razorpay's own daily retry of a transfer that came with an order."""
    transfer = world.state.transfers[transfer_id]
    payment = payment_of(world, transfer)
    if payment and payment.refund_ids and not world.switches.transfer_retry_after_refund:
        return
    if not world.switches.transfer_retry_keeps_id:
        transfer = msgspec.structs.replace(
            transfer, id=world.new_id("trf_"), created_at=world.now, release_calls=0, reversal_ids=[]
        )
        world.state.transfers.add(transfer)
        world.state.orders[transfer.source].transfer_ids.append(transfer.id)
    transfer.retries += 1
    process(world, transfer.id)


def set_hold(world: World, transfer: Transfer, *, on_hold: bool, until: int | None) -> None:
    transfer.on_hold = on_hold
    transfer.on_hold_until = until if on_hold else None
    if on_hold:
        transfer.released_at = None
    elif transfer.released_at is None:
        transfer.released_at = world.now
        world.expect_settlement()

    if transfer.on_hold_until is None:
        world.cancel("lift_hold", transfer.id)
    else:
        world.schedule("lift_hold", transfer.id, transfer.on_hold_until - world.now)


def lift_hold(world: World, transfer_id: str) -> None:
    set_hold(world, world.state.transfers[transfer_id], on_hold=False, until=None)


def reverse(world: World, transfer: Transfer, amount: int, notes: Json, refund_id: str | None = None) -> Reversal:
    """Take money back from the linked account. The transfer's fee is not returned."""
    reversal = Reversal(
        id=world.new_id("rvrsl_"),
        created_at=world.now,
        notes=notes,
        transfer_id=transfer.id,
        amount=amount,
        customer_refund_id=refund_id,
    )
    transfer.reversal_ids.append(reversal.id)
    transfer.amount_reversed += amount
    transfer.status = "partially_reversed" if transfer.amount_left else "reversed"
    if transfer.status == "reversed":
        world.cancel("lift_hold", transfer.id)
    world.state.accounts[transfer.recipient].balance -= amount
    world.move(Movement("reversal", reversal.id, world.now, amount))
    return world.state.reversals.add(reversal)


def reason_to_fail(world: World, transfer: Transfer) -> str | None:
    needed = cost(world, transfer.amount)
    if transfer.doomed:
        return "server_error"
    if not can_receive(world, world.state.accounts[transfer.recipient]):
        return "linked_account_not_active"
    capping_payment = None if world.switches.fees_may_exceed_payment else payment_of(world, transfer)
    if capping_payment and needed > _left_after_fees(world, capping_payment):
        return "transfer_amount_higher_than_balance"
    if needed > world.state.balance:
        return "insufficient_balance"
    return None


def _left_after_fees(world: World, payment: Payment) -> int:
    processed = (transfer for transfer in of_payment(world, payment) if transfer.processed_at is not None)
    spent = sum(amount_drawn(world, transfer) + transfer.fees for transfer in processed)
    return payment.amount - (payment.fee or 0) - spent


def payment_of(world: World, transfer: Transfer) -> Payment | None:
    """The payment that a started transfer draws on. A direct transfer has none."""
    if transfer.order_id is None:
        return None
    payment_id = world.state.orders[transfer.order_id].captured_payment_id
    if payment_id is None:
        raise RuntimeError(f"{transfer.id} was started before its order was paid")
    return world.state.payments[payment_id]
