"""A service's own state, to bytes and back.

It is rewritten on nearly every input and read by nobody else, so it is MessagePack with no schema's head.
Fields go by name: a new one needs a default, and none may be renamed or removed.
"""

from typing import TypeVar

import msgspec

from splitroute_schemas.narrowing import narrowed
from splitroute_schemas.record import Record

R = TypeVar("R", bound=Record)

pack = msgspec.msgpack.Encoder().encode


def unpack(data: bytes, state_type: type[R]) -> R:
    """Raises LaterRelease rather than lose a part of the state."""
    try:
        return msgspec.msgpack.decode(data, type=state_type)
    except msgspec.ValidationError:
        return narrowed(msgspec.msgpack.decode(data), state_type)
