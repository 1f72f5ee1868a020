"""Decoding for a reader that passes over what it cannot read."""

import asyncio
from typing import TypeVar

from splitroute_schemas.codec import Decoder
from splitroute_schemas.record import Record
from splitroute_schemas.releases import NotKnownYet

R = TypeVar("R", bound=Record)

ASK_AGAIN_AFTER_S = 1


async def decode_when_known(decoder: Decoder[R], value: bytes | None) -> R:
    """Waits while the published releases cannot be read, since that says nothing about the record."""
    while True:
        try:
            return decoder.decode(value)
        except NotKnownYet:
            await asyncio.sleep(ASK_AGAIN_AFTER_S)
