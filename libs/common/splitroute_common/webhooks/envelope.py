"""A webhook's body. Each entity is decoded on its own, so that a broken one does not take the others with it."""

from typing import Annotated, Any, Generic, TypeVar

import msgspec

from splitroute_common.razorpay.entities import Entity
from splitroute_common.razorpay.text import safe_text

T = TypeVar("T")
E = TypeVar("E", bound=Entity)


class Unreadable(Exception):
    """The message names the place and the fault, and quotes nothing from the body."""


class Envelope(msgspec.Struct):
    event: Annotated[str, msgspec.Meta(pattern=r"\A[!-~]{1,100}\Z")]
    account_id: Any = None
    # Razorpay writes an empty object as an empty array.
    payload: dict[str, msgspec.Raw] | list[msgspec.Raw] | None = None


class _Wrapper(msgspec.Struct, Generic[T]):
    entity: T


_ENVELOPE = msgspec.json.Decoder(Envelope)


def open_envelope(body: bytes) -> Envelope:
    return _decode(_ENVELOPE, body, "body")


class Slot(Generic[E]):
    """The place of one kind of entity in a payload."""

    def __init__(self, name: str, entity_type: type[E]) -> None:
        self.name = name
        self._decoder: msgspec.json.Decoder[_Wrapper[E]] = msgspec.json.Decoder(_Wrapper[entity_type])  # type: ignore[valid-type]

    def read(self, envelope: Envelope, *, required: bool = False) -> E | None:
        """None if the entity is missing or broken, unless it is required."""
        raw = envelope.payload.get(self.name) if isinstance(envelope.payload, dict) else None
        if raw is None:
            if required:
                raise Unreadable(f"payload.{self.name} is missing")
            return None
        try:
            return _decode(self._decoder, raw, f"payload.{self.name}").entity
        except Unreadable:
            if required:
                raise
            return None


def _decode(decoder: msgspec.json.Decoder[T], data: bytes | msgspec.Raw, place: str) -> T:
    try:
        return decoder.decode(data)
    except msgspec.DecodeError as error:
        raise Unreadable(safe_text(f"{place}: {error}")) from None
    except UnicodeError:
        raise Unreadable(f"{place}: not UTF-8") from None
    except RecursionError:
        raise Unreadable(f"{place}: nested too deeply") from None
