"""Writes that a key makes safe to repeat. A refused call does not use up its key."""

import hashlib
from collections.abc import Callable

import msgspec

from splitroute_simulator.api.call import Call
from splitroute_simulator.entities import KeyUse
from splitroute_simulator.protocol import Refusal
from splitroute_simulator.world import World


def once(
    world: World,
    call: Call,
    uses: dict[str, KeyUse],
    key: str,
    content: object,
    make: Callable[[], str],
    clash_status: int = 409,
) -> str:
    """The id of what `make` made when the key was first used."""
    fingerprint = hashlib.sha256(msgspec.json.encode(content, order="sorted")).digest()
    if earlier := uses.get(key):
        if earlier.fingerprint != fingerprint:
            raise Refusal(
                "Different request with the same idempotency key has already been processed.", status=clash_status
            )
        if world.now < earlier.busy_until:
            raise Refusal("Another request with the same idempotency key is still in progress.", status=409)
        return earlier.entity_id

    busy_s = call.fault.seconds if call.fault and call.suffers("hang") else 0.0
    uses[key] = KeyUse(fingerprint, make(), world.now + busy_s)
    return uses[key].entity_id
