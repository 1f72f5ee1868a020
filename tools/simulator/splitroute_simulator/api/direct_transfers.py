"""Transfers from the platform's own balance, tied to no payment."""

import re

import msgspec

from splitroute_simulator import shapes, transfers
from splitroute_simulator.api.call import Body, Call
from splitroute_simulator.api.idempotency import once
from splitroute_simulator.api.transfers import NewTransfer, add_transfer, check_balance_covers, check_new_transfer
from splitroute_simulator.protocol import URL_NOT_FOUND, Json, Refusal
from splitroute_simulator.world import World


class NewDirectTransfer(Body, kw_only=True):
    account: str
    amount: int
    currency: str
    notes: Json = msgspec.field(default_factory=dict)


def create(world: World, call: Call) -> Json:
    if not world.switches.direct_transfers:
        raise Refusal(URL_NOT_FOUND)
    body = call.parse(NewDirectTransfer)
    key = call.headers.get("x-transfer-idempotency")
    if key is None:
        transfer_id = _transfer(world, call, body)
    elif re.fullmatch(r"[A-Za-z0-9_ -]{4,36}", key):
        uses, clash_status = world.state.transfer_keys, world.switches.transfer_key_clash_status
        transfer_id = once(world, call, uses, key, body, lambda: _transfer(world, call, body), clash_status)
    else:
        raise Refusal("The idempotency key must be 4 to 36 letters, digits, hyphens, underscores or spaces.")
    return shapes.transfer(world.state.transfers[transfer_id])


def _transfer(world: World, call: Call, body: NewDirectTransfer) -> str:
    wanted = NewTransfer(**msgspec.structs.asdict(body))
    check_new_transfer(world, wanted)
    check_balance_covers(world, [wanted])
    transfer = add_transfer(world, call, wanted, source=world.merchant_id, order_id=None)
    outcome = world.switches.direct_transfer_outcome
    transfer.doomed |= outcome == "fail_later"
    if outcome == "processed" and transfers.reason_to_fail(world, transfer) is None:
        transfers.process(world, transfer.id)
    else:
        transfers.start(world, transfer)
    return transfer.id
