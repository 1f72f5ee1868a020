"""Transactions, with failures sorted by what the caller should do next."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

import asyncpg
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from splitroute_common.database import DatabaseUnavailable
from splitroute_common.settings import DatabaseSettings

_CONNECT_TIMEOUT_S = 5
_SESSION = {
    "application_name": "splitroute-ledger",
    # Matching needs each statement to see what was committed before it began.
    "default_transaction_isolation": "read committed",
    # A frozen replica must not keep its locks.
    "idle_in_transaction_session_timeout": "15s",
}
# SQLSTATE classes: bad data, a broken constraint, a value too big for an index.
_UNSTORABLE = ("22", "23", "54")
# Bad SQL, a missing table or a missing privilege: waiting will not help.
_BROKEN = "42"


class Unstorable(Exception):
    """PostgreSQL will never take these values. The message is only the SQLSTATE, since its text can quote them."""


class Postgres:
    """`reachable` says how the last transaction went."""

    def __init__(
        self, settings: DatabaseSettings, *, timeout_s: float | None = None, session: dict[str, str] | None = None
    ) -> None:
        async def connect() -> Any:
            # asyncpg reads the URL itself, so that options such as sslmode mean what they do in every other service.
            return await asyncpg.connect(
                settings.database_url.get_secret_value(),
                timeout=_CONNECT_TIMEOUT_S,
                command_timeout=timeout_s,
                server_settings=_SESSION | (session or {}),
            )

        # The connection that was used last has its plans made, and its memory still in the processor's cache.
        self._engine = create_async_engine(
            "postgresql+asyncpg://", async_creator=connect, hide_parameters=True, pool_use_lifo=True
        )
        self.reachable = False

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncConnection]:
        """After `DatabaseUnavailable` the transaction may or may not have been committed."""
        try:
            async with self._engine.begin() as connection:
                yield connection
        except (DBAPIError, OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            sqlstate = getattr(cause, "sqlstate", None) or ""
            if sqlstate.startswith(_UNSTORABLE):
                raise Unstorable(f"SQLSTATE {sqlstate}") from error
            if sqlstate.startswith(_BROKEN):
                raise
            self.reachable = False
            raise DatabaseUnavailable(f"{type(cause).__name__}: {cause}") from error
        self.reachable = True

    async def aclose(self) -> None:
        await self._engine.dispose()


def columns(names: str, rows: Sequence[tuple[Any, ...]]) -> dict[str, tuple[Any, ...]]:
    """Turns rows into one named array for each column, for a statement to `unnest`."""
    return dict(zip(names.split(), zip(*rows, strict=True), strict=True))
