"""What PostgreSQL itself refuses, tried with plain SQL, and the ledger's side of a closing."""

import asyncio
from contextlib import aclosing
from datetime import UTC, date, datetime
from pathlib import Path

import asyncpg
import pytest
from alembic import command
from alembic.config import Config

from splitroute_common.settings import DatabaseSettings, load
from splitroute_ledger import migrations
from splitroute_ledger.books import book
from splitroute_ledger.migrate import migrate
from splitroute_ledger.postgres import Postgres
from splitroute_schemas.events import PaymentEvent, Posting

POST = "INSERT INTO postings VALUES ($1, 1, 1, 'bank', '', 500, $2), ($1, 1, 2, 'payables', 'drivers/d1', -500, $2)"
CLOSE = "INSERT INTO closed_periods (through, closed_by) VALUES ($1, 'finance')"
DAYS = "SELECT DISTINCT key, at, day FROM postings ORDER BY key"
MARCH_31, APRIL_1 = date(2024, 3, 31), date(2024, 4, 1)
BEFORE_MIDNIGHT = datetime(2024, 3, 31, 18, 29, 59, 999_000, UTC)
MIDNIGHT = datetime(2024, 3, 31, 18, 30, tzinfo=UTC)


def event(key, at):
    lines = [Posting(account=name, party="", amount_paise=paise) for name, paise in (("bank", 5), ("payables", -5))]
    return PaymentEvent(key=key, sequence=1, name="paid", at_ms=round(at.timestamp() * 1000), postings=lines)


@pytest.fixture
async def postgres(installation):
    async with aclosing(Postgres(load(DatabaseSettings))) as postgres:
        yield postgres


async def until_one_waits(connection):
    waiting = """
        SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
        WHERE NOT granted AND datname = current_database()
    """
    while not await connection.fetch(waiting):  # noqa: ASYNC110
        await asyncio.sleep(0.01)


async def test_postings_from_before_the_migration_get_their_day_in_ist(postgres, connection):
    def upgrade(connection):
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "0005")

    async with postgres.transaction() as migrating:
        await migrating.run_sync(upgrade)
    await connection.executemany(POST, [("A", BEFORE_MIDNIGHT), ("B", MIDNIGHT)])

    await migrate(load(DatabaseSettings))
    await connection.execute(CLOSE, MARCH_31)

    assert [(key, day) for key, _, day in await connection.fetch(DAYS)] == [("A", MARCH_31), ("B", APRIL_1)]
    assert await connection.fetchval("SELECT debit_paise FROM closed_periods") == 500


async def test_postgresql_refuses_what_would_spoil_the_books(rows, connection):
    await connection.execute(POST, "A", BEFORE_MIDNIGHT)
    await connection.execute(CLOSE, MARCH_31)
    post = "INSERT INTO postings VALUES "
    refused = {
        post + "('B', 1, 1, 'bank', '', 1, now())": "must sum to zero",
        post + "('B', 1, 1, 'bank', '', 1, now()), ('B', 2, 1, 'bank', '', -1, now())": "must sum to zero",
        post + "('B', 1, 1, 'bank', '', 1, now()), ('C', 1, 1, 'bank', '', -1, now())": "must sum to zero",
        post + "('B', 1, 1, 'bank', '', 0, '2024-03-31 23:59:59+05:30')": "closed day",
        post + "('B', 1, 1, 'bank', '', 0, '2024-03-01Z', '2024-03-31')": "closed day",
        post + "('B', 1, 1, 'bank', '', 0, now(), '2024-04-02')": "moved_to",
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;"
        + post
        + "('B', 1, 1, 'bank', '', 0, now())": "read committed",
        "UPDATE postings SET moved_to = '2024-04-01'": "append-only",
        "DELETE FROM closed_periods": "append-only",
        "TRUNCATE closed_periods": "append-only",
        "UPDATE closed_periods SET through = '2024-01-01'": "append-only",
        "INSERT INTO closed_periods VALUES ('2024-03-30', 'finance')": "closed already",
        "INSERT INTO closed_periods VALUES ((now() AT TIME ZONE INTERVAL '+05:31')::date, 'finance')": "not ended",
    }

    for statement, why in refused.items():
        with pytest.raises(asyncpg.PostgresError, match=why):
            await connection.execute(statement)

    assert await rows(DAYS) == [("A", BEFORE_MIDNIGHT, MARCH_31)]


async def test_a_closing_waits_for_a_batch_in_flight_and_the_next_batch_waits_for_it(rows, postgres, connection):
    async def store(*events):
        async with postgres.transaction() as ledger:
            await book(ledger, events)

    watcher = await asyncpg.connect(load(DatabaseSettings).database_url.get_secret_value())
    async with connection.transaction():
        async with postgres.transaction() as ledger:
            await book(ledger, [event("A", BEFORE_MIDNIGHT)])
            closing = asyncio.create_task(connection.execute(CLOSE, MARCH_31))
            await until_one_waits(watcher)
        await closing
        late = asyncio.create_task(
            store(event("A", BEFORE_MIDNIGHT), event("B", BEFORE_MIDNIGHT), event("C", MIDNIGHT))
        )
        await until_one_waits(watcher)
    await late
    await watcher.close()

    assert await rows(DAYS) == [
        ("A", BEFORE_MIDNIGHT, MARCH_31),
        ("B", BEFORE_MIDNIGHT, APRIL_1),
        ("C", MIDNIGHT, APRIL_1),
    ]
    assert await rows("SELECT debit_paise FROM closed_periods") == [(5,)]
    daily = "SELECT day, sum(debit_paise) FROM daily_balances GROUP BY day ORDER BY day"
    assert await rows(daily) == [(MARCH_31, 5), (APRIL_1, 10)]
