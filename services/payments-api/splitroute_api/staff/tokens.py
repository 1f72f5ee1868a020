"""Sessions and personal tokens. Each request looks its token up, so a revocation or a new role acts at once."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

import asyncpg

from splitroute_api.access.rules import Principal, Role, permissions_of
from splitroute_common.database import Database
from splitroute_common.keyring import Keyring

STAFF_TOKEN_PREFIX = "srs_"
PERSONAL_TOKEN_DAYS = 30
PERSONAL_TOKEN_DAYS_MAX = 365

TokenKind = Literal["session", "personal"]

_ALIVE = "now() < expires_at AND now() < last_used_at + idle_limit"

_ISSUE = f"""
WITH swept AS (DELETE FROM staff_tokens WHERE username = $3 AND NOT ({_ALIVE}))
INSERT INTO staff_tokens (id, digest, username, kind, name, idle_limit, expires_at, generation)
SELECT $1, $2, username, $4, $5, $6, now() + $7, generation
FROM staff WHERE username = $3 AND NOT disabled AND generation = coalesce($8, generation)
RETURNING expires_at
"""

_USE = f"""
UPDATE staff_tokens t SET last_used_at = now() FROM staff s
WHERE t.digest = $1 AND s.username = t.username AND s.generation = t.generation AND NOT s.disabled AND {_ALIVE}
RETURNING t.id, s.username, s.role
"""

_HELD = f"""
SELECT id, kind, name, t.created_at, last_used_at, expires_at
FROM staff_tokens t JOIN staff USING (username, generation)
WHERE username = $1 AND {_ALIVE} ORDER BY t.created_at DESC
"""


def digest_of(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="surrogateescape")).digest()


def member(username: str, role: Role, token_id: str = "") -> Principal:
    return Principal("staff", username, username, role, permissions_of(role), token_id)


def is_session(principal: Principal) -> bool:
    return principal.token_id.startswith("session_")


@dataclass(frozen=True)
class Issued:
    id: str
    token: str = field(repr=False)
    expires_at: datetime


class StaffTokens:
    """A token holds only while its user's `generation` is the one that it was issued in.

    It ends in a keyed digest of the rest. So a made-up one is refused without waiting for the database,
    and a flood of them holds none of the staff's places.
    """

    def __init__(self, database: Database, keyring: Keyring) -> None:
        self._database = database
        self._keyring = keyring

    async def issue(
        self,
        username: str,
        kind: TokenKind,
        life: timedelta,
        *,
        name: str = "",
        idle_limit: timedelta | None = None,
        generation: int | None = None,
    ) -> Issued | None:
        """None if the user is unknown or disabled, or has moved on from `generation`."""
        token_id, token = f"{kind}_{secrets.token_hex(8)}", self._signed(STAFF_TOKEN_PREFIX + secrets.token_urlsafe(32))
        rows = await self._database.fetch(
            _ISSUE, token_id, digest_of(token), username, kind, name, idle_limit or life, life, generation
        )
        return Issued(token_id, token, rows[0]["expires_at"]) if rows else None

    async def holder(self, token: str) -> Principal | None:
        if not (token.isascii() and hmac.compare_digest(token, self._signed(token.partition(".")[0]))):
            return None
        for token_id, username, role in await self._database.fetch(_USE, digest_of(token)):
            return member(username, role, token_id)
        return None

    async def held_by(self, username: str) -> list[asyncpg.Record]:
        return await self._database.fetch(_HELD, username)

    async def revoke(self, username: str, token_id: str) -> bool:
        statement = "DELETE FROM staff_tokens WHERE username = $1 AND id = $2 RETURNING id"
        return bool(await self._database.fetch(statement, username, token_id))

    def _signed(self, secret: str) -> str:
        return f"{secret}.{self._keyring.digest('staff token', secret.encode())}"
