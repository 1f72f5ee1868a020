"""Waiting for the ledger, which records a fact a moment after the engine has answered."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")

_WAITS_S = (0, 0.1, 0.3, 0.6)


async def once_recorded(find: Callable[[], Awaitable[list[T]]]) -> T | None:
    """The first that is found, or None if a second passes with none."""
    for wait_s in _WAITS_S:
        await asyncio.sleep(wait_s)
        if found := await find():
            return found[0]
    return None
