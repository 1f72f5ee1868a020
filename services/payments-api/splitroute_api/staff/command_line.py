"""What someone who holds the database and the encryption keys can do without signing in."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import Principal, Role
from splitroute_api.bodies import fields
from splitroute_api.refusal import Refusal, invalid
from splitroute_api.staff.passwords import Passwords
from splitroute_api.staff.tokens import PERSONAL_TOKEN_DAYS_MAX, Issued, StaffTokens
from splitroute_api.staff.users import COMMAND_LINE, User, Users, email_of, username_of
from splitroute_common.database import Database, connect
from splitroute_common.keyring import Keyring
from splitroute_common.settings import DatabaseSettings, EncryptionSettings, load

_OPERATOR = Principal("operator", COMMAND_LINE)


class _Settings(DatabaseSettings, EncryptionSettings):
    pass


class CommandLine:
    def __init__(self, database: Database, keyring: Keyring) -> None:
        self._users = Users(database, keyring)
        self._tokens = StaffTokens(database, keyring)
        self._audit = Audit(database)

    async def add(self, username: str, email: str, role: Role, password: str | None) -> User:
        username, email = username_of(username), email_of(email)
        password_hash = None if password is None else await Passwords().hash(password)
        async with self._audited("staff.add", f"staff/{username}", {"role": role}):
            return await self._users.add(username, email, role, password_hash)

    async def set_password(self, login: str, password: str) -> User:
        user, password_hash = await self._users.get(login), await Passwords().hash(password)
        async with self._audited("staff.set-password", user.subject, None):
            await self._users.end_tokens(user.username, password_hash=password_hash)
        return user

    async def make_token(self, login: str, name: str, days: int) -> Issued:
        if not 1 <= days <= PERSONAL_TOKEN_DAYS_MAX:
            raise invalid("days", f"must be from 1 to {PERSONAL_TOKEN_DAYS_MAX}")
        user, name = await self._users.get(login), fields.reason(name, "name")
        async with self._audited("staff.make-token", user.subject, {"name": name, "days": days}):
            if issued := await self._tokens.issue(user.username, "personal", timedelta(days=days), name=name):
                return issued
            raise Refusal(409, "USER_DISABLED", "The user is disabled")

    @asynccontextmanager
    async def _audited(self, action: str, subject: str, after: object) -> AsyncIterator[None]:
        entry_id = await self._audit.begin(_OPERATOR, action, subject, None, after)
        try:
            yield
        except Refusal as refusal:
            await self._audit.conclude(entry_id, refusal.code)
            raise
        await self._audit.conclude(entry_id, "done")


@asynccontextmanager
async def command_line() -> AsyncIterator[CommandLine]:
    settings = load(_Settings)
    async with connect(settings) as database:
        yield CommandLine(database, Keyring(settings))
