import asyncio

import asyncpg
import pytest

from splitroute_common.settings import CannotStart, DatabaseSettings, load
from splitroute_ledger.migrate import migrate


async def test_migrating_at_once_and_again_keeps_the_data(connection):
    settings = load(DatabaseSettings)
    await asyncio.gather(migrate(settings), migrate(settings), migrate(settings))
    await connection.execute("INSERT INTO personal_data (reference, owner, sealed) VALUES ('r', 'o', 'x')")

    await migrate(settings)

    assert await connection.fetchval("SELECT count(created_at) FROM personal_data") == 1


async def test_a_later_releases_schema_is_left_alone(connection):
    await migrate(load(DatabaseSettings))
    await connection.execute("UPDATE alembic_version SET version_num = '9999'")

    await migrate(load(DatabaseSettings))

    assert await connection.fetchval("SELECT version_num FROM alembic_version") == "9999"


async def test_the_books_are_append_only(connection):
    await migrate(load(DatabaseSettings))

    for table in ("events", "postings"):
        for change in (f"UPDATE {table} SET amount_paise = 0", f"DELETE FROM {table}", f"TRUNCATE {table}"):
            with pytest.raises(asyncpg.RestrictViolationError, match=f"{table} is append-only"):
                await connection.execute(change)


async def test_a_missing_database_is_explained(servers):
    url = servers.database_url.rsplit("/", 1)[0] + "/absent"

    with pytest.raises(CannotStart, match='database "absent" does not exist'):
        await migrate(DatabaseSettings(database_url=url))
