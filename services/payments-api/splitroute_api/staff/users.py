"""Staff accounts. An email is kept sealed and found by a keyed digest; everywhere else a person is their username."""

import re
from dataclasses import dataclass, field
from datetime import datetime

import asyncpg

from splitroute_api.access.rules import Role
from splitroute_api.http.answers import shown_row
from splitroute_api.refusal import Refusal, invalid
from splitroute_common.database import Database
from splitroute_common.keyring import Keyring

COMMAND_LINE = "command-line"

USERNAME = re.compile(r"[a-z0-9][a-z0-9.-]{1,39}")
_RESERVED = ("platform", "system", COMMAND_LINE)
_EMAIL = re.compile(r"[^@\s]{1,64}@[^@\s]{1,189}")

_ADD = """
INSERT INTO staff (username, email_digest, sealed_email, role, password_hash) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT DO NOTHING RETURNING *
"""

# Locking every admin makes two who remove each other take turns, and the second then finds nobody else left.
_CHANGE = """
WITH admins AS MATERIALIZED (
    SELECT username FROM staff WHERE role = 'admin' AND NOT disabled ORDER BY username FOR NO KEY UPDATE
)
UPDATE staff
SET role = coalesce($2, role), disabled = coalesce($3, disabled), generation = generation + ($3 IS TRUE)::int
WHERE username = $1 AND (
    (SELECT count(*) FROM admins WHERE username <> $1) > 0
    OR role <> 'admin' OR disabled OR (coalesce($2, role) = 'admin' AND $3 IS NOT TRUE)
)
RETURNING *
"""

_NEW_GENERATION = """
WITH changed AS (
    UPDATE staff SET password_hash = coalesce($2, password_hash), generation = generation + 1 WHERE username = $1
    RETURNING generation
)
UPDATE staff_tokens t SET generation = changed.generation FROM changed
WHERE t.username = $1 AND t.id = $3 AND t.generation = changed.generation - 1
"""


@dataclass(frozen=True)
class User:
    username: str
    email: str = field(repr=False)
    role: Role
    disabled: bool
    password_hash: str | None = field(repr=False)
    generation: int
    created_at: datetime

    @property
    def subject(self) -> str:
        return f"staff/{self.username}"

    def shown(self) -> dict[str, object]:
        plain = {name: getattr(self, name) for name in ("username", "email", "role", "disabled", "created_at")}
        return shown_row(plain) | {"has_password": self.password_hash is not None}


def user_exists() -> Refusal:
    return Refusal(409, "USER_EXISTS", "A user already has this username or email")


def folded(typed: str) -> str:
    return typed.strip().lower()


def username_of(typed: str) -> str:
    """No underscore, so that a username is never taken for the id of a key."""
    if not USERNAME.fullmatch(username := folded(typed)) or username in _RESERVED:
        raise invalid("username", f"must be 2 to 40 letters, digits, dots or hyphens, and not {', '.join(_RESERVED)}")
    return username


def email_of(typed: str) -> str:
    if not _EMAIL.fullmatch(email := folded(typed)) or not email.isprintable():
        raise invalid("email", "must be an address such as support@example.com")
    return email


class Users:
    def __init__(self, database: Database, keyring: Keyring) -> None:
        self._database = database
        self._keyring = keyring

    async def add(self, username: str, email: str, role: Role, password_hash: str | None) -> User:
        sealed = self._keyring.seal(email.encode(), f"staff/{username}")
        rows = await self._database.fetch(_ADD, username, self._digest(email), sealed, role, password_hash)
        if not rows:
            raise user_exists()
        return self._user(rows[0])

    async def find(self, login: str) -> User | None:
        """By email if it has an @, and otherwise by username."""
        if "@" in (login := folded(login)):
            rows = await self._database.fetch("SELECT * FROM staff WHERE email_digest = $1", self._digest(login))
        else:
            username = login if USERNAME.fullmatch(login) else ""
            rows = await self._database.fetch("SELECT * FROM staff WHERE username = $1", username)
        return self._user(rows[0]) if rows else None

    async def get(self, login: str) -> User:
        if (user := await self.find(login)) is None:
            raise Refusal(404, "USER_NOT_FOUND", "There is no such user")
        return user

    async def every(self) -> list[User]:
        return [self._user(row) for row in await self._database.fetch("SELECT * FROM staff ORDER BY username")]

    async def change(self, username: str, role: Role | None, disabled: bool | None) -> User:
        """Disabling ends the user's tokens for good."""
        if not (rows := await self._database.fetch(_CHANGE, username, role, disabled)):
            raise Refusal(409, "LAST_ADMIN", "This is the last admin: make another one first")
        return self._user(rows[0])

    async def end_tokens(self, username: str, *, password_hash: str | None = None, kept_token_id: str = "") -> None:
        """With a hash, sets the password in the same statement."""
        await self._database.fetch(_NEW_GENERATION, username, password_hash, kept_token_id)

    def _digest(self, email: str) -> str:
        return self._keyring.digest("staff", email.encode())

    def _user(self, row: asyncpg.Record) -> User:
        email = self._keyring.open(row["sealed_email"], f"staff/{row['username']}").decode()
        kept = ("role", "disabled", "password_hash", "generation", "created_at")
        return User(row["username"], email, **{name: row[name] for name in kept})
