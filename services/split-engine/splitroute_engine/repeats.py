"""Commands that add something, and so must be told from their own repeats."""

import hashlib
from collections.abc import Iterable
from typing import Protocol, TypeVar

from splitroute_engine.turn import Refusal
from splitroute_schemas.state import pack


class Keyed(Protocol):
    idempotency_key: str
    digest: bytes


K = TypeVar("K", bound=Keyed)


def digest_of(*content: object) -> bytes:
    return hashlib.sha256(pack(content)).digest()[:12]


def earlier(added: Iterable[K], idempotency_key: str, digest: bytes) -> K | None:
    """What was added under this key, if anything."""
    found = next((each for each in added if each.idempotency_key == idempotency_key), None)
    if found is not None and found.digest != digest:
        raise Refusal("IDEMPOTENCY_KEY_REUSED", "that key was used for a request with other content", "Idempotency-Key")
    return found
