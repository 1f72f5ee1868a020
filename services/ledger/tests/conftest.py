import asyncpg
import pytest

from splitroute_common.settings import DatabaseSettings, load
from splitroute_ledger.migrate import migrate


@pytest.fixture
async def connection(installation):
    connection = await asyncpg.connect(installation["SPLITROUTE_DATABASE_URL"])
    yield connection
    await connection.close()


@pytest.fixture
async def rows(connection):
    """Migrates the database, and returns a way to query it."""
    await migrate(load(DatabaseSettings))

    async def rows(query):
        return [tuple(row) for row in await connection.fetch(query)]

    return rows
