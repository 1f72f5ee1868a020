"""Argon2id, away from the event loop and one at a time, so that a flood of sign-ins cannot hold up money."""

import asyncio
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from splitroute_api.refusal import Refusal, invalid

T = TypeVar("T")

CHARACTERS_MIN = 12
CHARACTERS_MAX = 256
WAITING_MAX = 32

# The library's 64 MiB would take the process past 150 MB. Half of that is passed over twice as often.
_HASHER = PasswordHasher(memory_cost=32 * 1024, time_cost=6)


class Passwords:
    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._waiting = 0

    async def hash(self, password: str, field: str = "password") -> str:
        if not CHARACTERS_MIN <= len(password) <= CHARACTERS_MAX:
            raise invalid(field, f"must be {CHARACTERS_MIN} to {CHARACTERS_MAX} characters")
        return await self._in_turn(lambda: _HASHER.hash(_composed(password)))

    async def matches(self, stored_hash: str | None, password: str) -> bool:
        return await self._in_turn(lambda: _matches(stored_hash, _composed(password)))

    async def _in_turn(self, work: Callable[[], T]) -> T:
        if self._waiting >= WAITING_MAX:
            raise Refusal(503, "OVERLOADED", "Too many passwords are being checked: try again")
        self._waiting += 1
        try:
            async with self._turn:
                return await asyncio.to_thread(work)
        finally:
            self._waiting -= 1


def _composed(password: str) -> str:
    """Keyboards differ in how they send an accented letter."""
    return unicodedata.normalize("NFKC", password)


def _matches(stored_hash: str | None, password: str) -> bool:
    if stored_hash is None:
        _HASHER.hash(password)  # so that an unknown user takes as long to refuse as a wrong password
        return False
    try:
        return _HASHER.verify(stored_hash, password)
    except VerificationError:
        return False
