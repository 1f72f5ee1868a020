"""Single statements against PostgreSQL, for services that must carry on while it is away."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import asyncpg

from splitroute_common.settings import DatabaseSettings

_CONNECTIONS_MAX = 8
AWAY = (
    OSError,  # and so TimeoutError
    asyncpg.InterfaceError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.ReadOnlySQLTransactionError,
    # While a restored database takes its place, it is first closed to connections and then missing.
    asyncpg.ObjectNotInPrerequisiteStateError,
    asyncpg.InvalidCatalogNameError,
)


class DatabaseUnavailable(Exception):
    """PostgreSQL did not answer in time. Trying again later is safe."""


class Database:
    def __init__(self, pool: "asyncpg.Pool[asyncpg.Record]") -> None:
        self._pool = pool
        # The pool lets a newcomer take a freed connection, so under load some would wait until they timed out.
        self._turns = asyncio.Semaphore(_CONNECTIONS_MAX)

    async def fetch(self, statement: str, *arguments: Any, timeout_s: float = 3) -> list[asyncpg.Record]:
        try:
            async with asyncio.timeout(timeout_s), self._turns, self._pool.acquire() as connection:
                try:
                    return await connection.fetch(statement, *arguments)
                except asyncio.CancelledError:
                    # The pool would wait, with no limit, for a silent server to confirm the cancellation.
                    connection.terminate()
                    raise
        except AWAY as error:
            # Giving up a connection of a closed pool fails too, and must not hide that the task was told to stop.
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from error
            raise DatabaseUnavailable(f"PostgreSQL is not answering ({type(error).__name__})") from error


@asynccontextmanager
async def connect(settings: DatabaseSettings) -> AsyncIterator[Database]:
    """Connections are made on first use."""
    url = settings.database_url.get_secret_value()
    pool = await asyncpg.create_pool(url, min_size=0, max_size=_CONNECTIONS_MAX, reset=_keep_session)
    try:
        yield Database(pool)
    finally:
        pool.terminate()


async def _keep_session(_: object) -> None:
    """No statement changes the session, so the pool's reset would only double the round trips."""
