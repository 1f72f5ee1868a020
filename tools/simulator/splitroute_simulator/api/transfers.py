"""Creating, reading, releasing and reversing transfers."""

from collections.abc import Callable

import msgspec

from splitroute_simulator import shapes, transfers
from splitroute_simulator.api.call import Body, Call, Flag, check_amount, check_notes
from splitroute_simulator.api.paging import page
from splitroute_simulator.entities import Payment, Transfer
from splitroute_simulator.protocol import Json, Refusal
from splitroute_simulator.world import World

HOLD_UNTIL_MIN = 946_684_800
HOLD_UNTIL_MAX = 4_765_046_400

NOT_CAPTURED = "The payment status should be captured for action to be taken."
RECIPIENT_SHORT_OF_FUNDS = "The linked account does not have sufficient balance to process reversal."


class NewTransfer(Body, kw_only=True):
    account: str
    amount: int
    currency: str
    notes: Json = msgspec.field(default_factory=dict)
    linked_account_notes: list[str] = msgspec.field(default_factory=list)
    on_hold: Flag = False
    on_hold_until: int | None = None


class NewTransfers(Body, kw_only=True):
    transfers: list[NewTransfer]


class HoldChange(Body, kw_only=True):
    on_hold: Flag
    on_hold_until: int | None = None


class NewReversal(Body, kw_only=True):
    amount: int | None = None
    notes: Json = msgspec.field(default_factory=dict)


def create_from_payment(world: World, call: Call) -> Json:
    payment = world.state.payments.find(call.ids[0])
    wanted = call.parse(NewTransfers).transfers
    if not wanted:
        raise Refusal("The transfers field is required.", field="transfers")
    _check_payment_takes_transfers(world, payment)
    drawn = sum(transfers.amount_drawn(world, transfer) for transfer in transfers.of_payment(world, payment))
    check_new_transfers(world, wanted, amount_available=payment.amount - drawn)
    check_balance_covers(world, wanted)

    created = [add_transfer(world, call, item, source=payment.id, order_id=payment.order_id) for item in wanted]
    for transfer in created:
        payment.transfer_ids.append(transfer.id)
        transfers.start(world, transfer)
    return shapes.collection([shapes.transfer(transfer) for transfer in created])


def fetch(world: World, call: Call) -> Json:
    return _shape_for(world, call)(world.state.transfers.find(call.ids[0]))


def list_all(world: World, call: Call) -> Json:
    ids = world.state.transfers.ids
    if settlement_id := call.parameter("recipient_settlement_id"):
        settlement = world.state.recipient_settlements.by_id.get(settlement_id)
        ids = settlement.transfer_ids if settlement else []
    return page(world, call, world.state.transfers, ids, _shape_for(world, call))


def list_of_payment(world: World, call: Call) -> Json:
    payment = world.state.payments.find(call.ids[0])
    listed = sorted(transfers.of_payment(world, payment), key=lambda transfer: transfer.created_at)
    ids = [item.id for item in listed if world.switches.payment_lists_order_transfers or not item.from_order]
    return page(world, call, world.state.transfers, ids, shapes.transfer)


def change_hold(world: World, call: Call) -> Json:
    transfer = world.state.transfers.find(call.ids[0])
    body = call.parse(HoldChange)
    _check_hold_until(body.on_hold_until)
    if not body.on_hold:
        transfer.release_calls += 1  # Refused ones count too: a test wants to see a release tried too early.
    if not transfer.with_recipient:
        raise Refusal(f"The hold cannot be changed on a transfer that is {transfer.status}.")
    if transfer.settlement_id:
        raise Refusal("The hold cannot be changed on a transfer that is settled.")
    transfers.set_hold(world, transfer, on_hold=bool(body.on_hold), until=body.on_hold_until)
    return shapes.transfer(transfer)


def reverse(world: World, call: Call) -> Json:
    transfer = world.state.transfers.find(call.ids[0])
    body = call.parse(NewReversal)
    check_notes(body.notes)
    if body.amount is not None:
        check_amount(body.amount)
    if not transfer.with_recipient:
        raise Refusal(f"A transfer that is {transfer.status} cannot be reversed.")
    amount = body.amount or transfer.amount_left
    if amount > transfer.amount_left:
        raise Refusal("The reversal amount is greater than the unreversed amount of the transfer.", field="amount")
    if amount > world.state.accounts[transfer.recipient].balance:
        raise Refusal(RECIPIENT_SHORT_OF_FUNDS)
    return shapes.reversal(transfers.reverse(world, transfer, amount, body.notes), world.merchant_id)


def list_reversals(world: World, call: Call) -> Json:
    ids = world.state.transfers.find(call.ids[0]).reversal_ids
    return page(
        world, call, world.state.reversals, ids, lambda item: shapes.reversal(item, world.merchant_id) | {"utr": None}
    )


def check_new_transfers(world: World, wanted: list[NewTransfer], *, amount_available: int) -> None:
    for index, item in enumerate(wanted):
        check_new_transfer(world, item, f"transfers.{index}.")
    if sum(item.amount for item in wanted) > amount_available:
        raise Refusal("The sum of amount requested for transfer is greater than the captured amount")


def check_new_transfer(world: World, item: NewTransfer, field_prefix: str = "") -> None:
    check_amount(item.amount, f"{field_prefix}amount")
    if item.currency != "INR":
        raise Refusal("The currency should be INR for transfers", field=f"{field_prefix}currency")
    check_notes(item.notes)
    if not item.notes.keys() >= set(item.linked_account_notes):
        raise Refusal("Keys sent in linked_account_notes must exist in notes", field="linked_account_notes")
    _check_hold_until(item.on_hold_until)
    account = world.state.accounts.find(item.account)
    if world.switches.inactive_recipient == "refuse" and not transfers.can_receive(world, account):
        raise Refusal("The linked account cannot receive transfers.", field=f"{field_prefix}account")


def check_balance_covers(world: World, wanted: list[NewTransfer]) -> None:
    refuses = world.switches.low_balance_transfer == "refuse"
    if refuses and sum(transfers.cost(world, item.amount) for item in wanted) > world.state.balance:
        raise Refusal("Transfer cannot be made due to insufficient balance")


def add_transfer(world: World, call: Call, wanted: NewTransfer, *, source: str, order_id: str | None) -> Transfer:
    on_hold = bool(wanted.on_hold) and not call.suffers("drop_hold")
    transfer = Transfer(
        id=world.new_id("trf_"),
        created_at=world.now,
        notes=wanted.notes,
        source=source,
        order_id=order_id,
        recipient=wanted.account,
        amount=wanted.amount,
        linked_account_notes=wanted.linked_account_notes,
        on_hold=on_hold,
        on_hold_until=wanted.on_hold_until if on_hold else None,
        doomed=call.suffers("fail_later"),
    )
    return world.state.transfers.add(transfer)


def _shape_for(world: World, call: Call) -> Callable[[Transfer], Json]:
    def with_settlement(transfer: Transfer) -> Json:
        id_ = transfer.settlement_id
        settlement = shapes.settlement(world.state.recipient_settlements[id_]) if id_ else None
        return shapes.transfer(transfer) | {"recipient_settlement": settlement}

    expansions = call.query.get("expand[]", [])
    if any(name != "recipient_settlement" for name in expansions):
        raise Refusal("The selected expand is invalid.", field="expand")
    return with_settlement if expansions else shapes.transfer


def _check_payment_takes_transfers(world: World, payment: Payment) -> None:
    if payment.status != "captured":
        raise Refusal(NOT_CAPTURED)
    if payment.refund_ids:
        raise Refusal("A transfer cannot be made from a payment on which a refund has been initiated.")
    if payment.currency != "INR":
        raise Refusal("The currency should be INR for transfers")
    if not world.switches.mixed_transfers and world.state.orders[payment.order_id].transfer_ids:
        raise Refusal("A transfer cannot be made from a payment whose order has transfers.")


def _check_hold_until(until: int | None) -> None:
    if until is not None and not HOLD_UNTIL_MIN <= until <= HOLD_UNTIL_MAX:
        raise Refusal(f"on_hold_until must be between {HOLD_UNTIL_MIN} and {HOLD_UNTIL_MAX}", field="on_hold_until")
