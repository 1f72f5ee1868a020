"""One request, as a route sees it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import msgspec
from aiohttp import web
from aiohttp.http import HttpProcessingError

from splitroute_api.access.rules import NOBODY
from splitroute_api.bodies.decoding import BODY_BYTES_MAX, decode, too_large
from splitroute_api.bodies.fields import identifier
from splitroute_api.refusal import Refusal
from splitroute_common.admission import PLACE_BYTES, Room, Stay
from splitroute_schemas.events import PayeeKind, payee_key

T = TypeVar("T")

BODY_WAIT_S = 10


class Call:
    """`key` is the order or payee concerned, once that is known. Log lines about the request carry it.

    Each of `when_answered` is told how the request ended: `done`, or the refusal's code.
    """

    __slots__ = ("key", "principal", "request", "stay", "when_answered")

    def __init__(self, request: web.Request, stay: Stay) -> None:
        self.request = request
        self.stay = stay
        self.key = ""
        self.principal = NOBODY
        self.when_answered: list[Callable[[str], Awaitable[None]]] = []

    def order_id(self) -> str:
        self.key = identifier(self.request.match_info["id"], "id")
        return self.key

    def payee_key(self, kind: PayeeKind) -> str:
        self.key = payee_key(kind, identifier(self.request.match_info["id"], "id"))
        return self.key

    async def body(self, decoder: msgspec.json.Decoder[T]) -> T:
        return decode(await self.raw_body(), decoder)

    async def raw_body(self, bytes_max: int = BODY_BYTES_MAX) -> bytes:
        if (self.request.content_length or 0) > bytes_max:
            raise too_large(bytes_max)
        stream = self.request.content
        try:
            if stream.is_eof():  # a small body nearly always arrives with its headers, and then needs no timer
                raw = stream.read_nowait()
            else:
                async with asyncio.timeout(BODY_WAIT_S):
                    raw = await self.stay.read(stream, bytes_max)
        except TimeoutError:
            raise Refusal(408, "BODY_TIMEOUT", f"The body did not arrive within {BODY_WAIT_S} seconds") from None
        except (web.RequestPayloadError, HttpProcessingError, OSError):
            raise Refusal(400, "INVALID_JSON", "The body was cut short, or is not encoded as its headers say") from None
        if len(raw) > bytes_max:  # after decompression
            raise too_large(bytes_max)
        self.stay.hold(len(raw))
        return raw


class PublicCall(Call):
    """Anyone can make one, so it takes its places only once its body has come. A stalled body then keeps nobody out."""

    __slots__ = ("_raw",)

    def __init__(self, request: web.Request, room: Room, raw: bytes) -> None:
        super().__init__(request, Stay(room, 1 + len(raw) // PLACE_BYTES))
        self._raw = raw

    @classmethod
    async def admitted(cls, request: web.Request, room: Room) -> "PublicCall":
        arriving = Call(request, Stay(room, places=0, free_places=BODY_BYTES_MAX // PLACE_BYTES))
        try:
            raw = await arriving.raw_body()
        finally:
            arriving.stay.end()
        return cls(request, room, raw)

    async def raw_body(self, bytes_max: int = BODY_BYTES_MAX) -> bytes:
        if len(self._raw) > bytes_max:
            raise too_large(bytes_max)
        return self._raw
