"""What the database derives from the books, both as it is written and when it is migrated."""

import asyncio
import json
from datetime import UTC, date, datetime
from pathlib import Path

import asyncpg
import pytest
from alembic import command
from alembic.config import Config

from splitroute_common.settings import DatabaseSettings, load
from splitroute_ledger import migrations
from splitroute_ledger.migrate import migrate
from splitroute_ledger.postgres import Postgres

ORDER = {
    "number": "# ZX 7",
    "customer_id": "C1",
    "restaurant_id": "r1",
    "order_status": "pending",
    "payment_status": "paid_held",
    "total_paise": 900,
    "paid_at": "2030-01-01T18:31:00Z",
    "updated_at": "2030-01-01T18:31:00Z",
    "admin_review": True,
    "cancel_reason": "\0 and \\u0000",
}
PAYEE = {"kind": "restaurant", "id": "R1", "name": "", "status": "rejected", "updated_ms": 1}
HISTORY = f"""
    INSERT INTO events VALUES
        ('A', 1, 'order_placed', '2030-01-01 18:29:59Z', 900, '', false, '{{}}', ''),
        ('A', 2, 'payment_captured', '2030-01-01 18:30:00Z', 900, '', false, '{{}}', '');
    INSERT INTO postings VALUES
        ('A', 2, 1, 'transfers_held', 'restaurants/r1', 700, '2030-01-01 18:29:59Z'),
        ('A', 2, 2, 'transfers_held', 'drivers/1', 200, '2030-01-01 18:29:59Z'),
        ('A', 2, 3, 'gateway_balance', '', -900, '2030-01-01 18:29:59Z');
    INSERT INTO postings VALUES
        ('A', 3, 1, 'transfers_held', 'restaurants/r1', -700, '2030-01-01 18:30:00Z'),
        ('A', 3, 2, 'transfers_held', 'drivers/1', -50, '2030-01-01 18:30:00Z'),
        ('A', 3, 3, 'gateway_balance', '', 750, '2030-01-01 18:30:00Z');
    INSERT INTO postings SELECT key, sequence, line, account, party, amount_paise, at FROM postings
    ON CONFLICT DO NOTHING;
    INSERT INTO snapshots VALUES ('A', 1, '{json.dumps(ORDER | {"order_status": "new", "admin_review": False})}');
    UPDATE snapshots SET sequence = 2, snapshot = '{json.dumps(ORDER)}';
    INSERT INTO snapshots VALUES ('restaurants/R1', 1, '{json.dumps(PAYEE | {"name": "Former Name"})}');
    UPDATE snapshots SET snapshot = '{json.dumps(PAYEE)}' WHERE key = 'restaurants/R1';
    INSERT INTO alerts VALUES ('1', 'refund_failed', 'A', '2030-01-01Z', 'first');
    INSERT INTO alerts VALUES ('2', 'refund_failed', 'A', '2030-01-02Z', 'second');
    INSERT INTO unmatched_webhooks VALUES
        ('a', 'ours', 'order.paid', now(), '[]', '', false), ('b', 'theirs', 'order.paid', now(), '[]', '', true);
"""


async def migrate_to_the_release_before():
    def upgrade(connection):
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "0002")

    postgres = Postgres(load(DatabaseSettings))
    async with postgres.transaction() as connection:
        await connection.run_sync(upgrade)
    await postgres.aclose()


@pytest.mark.parametrize("stored_before_the_migration", [True, False])
async def test_the_read_models_follow_from_what_is_stored(connection, stored_before_the_migration):
    async def rows(query):
        return [tuple(row) for row in await connection.fetch(query)]

    await (migrate_to_the_release_before() if stored_before_the_migration else migrate(load(DatabaseSettings)))
    await connection.execute(HISTORY)
    await migrate(load(DatabaseSettings))
    assert await rows("SELECT name FROM payees") == [(None,)]
    for name in ("Former Name", "Example Dosa House"):
        await connection.execute("UPDATE payees SET name = $1", name)
    await connection.execute("UPDATE snapshots SET sequence = 2 WHERE key = 'restaurants/R1'")

    placed_at, first, second = datetime(2030, 1, 1, 18, 29, 59, tzinfo=UTC), date(2030, 1, 1), date(2030, 1, 2)
    assert await rows("SELECT party, debit_paise, credit_paise FROM balances ORDER BY 1") == [
        ("", 750, 900),
        ("drivers/1", 200, 50),
        ("restaurants/r1", 700, 700),
    ]
    assert await rows("SELECT day, debit_paise, credit_paise FROM daily_balances ORDER BY 1, account") == [
        (first, 0, 900),
        (first, 900, 0),
        (second, 750, 0),
        (second, 0, 750),
    ]
    assert await rows("SELECT day, name, count, amount_paise FROM daily_events ORDER BY 1") == [
        (first, "order_placed", 1, 900),
        (second, "payment_captured", 1, 900),
    ]
    assert await rows("TABLE holds") == [("A", "drivers/1", 150, placed_at)]
    assert await rows("SELECT key, order_status, placed_at, awaits_answer FROM orders") == [
        ("A", "pending", placed_at, True)
    ]
    assert await rows("SELECT key, name, status FROM payees") == [("restaurants/R1", "Example Dosa House", "rejected")]
    terms = [term for (term,) in await rows("SELECT term FROM search_terms ORDER BY key, term")]
    assert terms == ["a", "c1", "zx7", "dosahouse", "exampledosahouse", "house", "r1"]
    assert await rows("SELECT name, key, subject, occurrences FROM attention ORDER BY name") == [
        ("order_flagged", "A", "", 1),
        ("refund_failed", "A", "", 2),
        ("webhook_unmatched", "", "ours", 1),
    ]


async def test_two_writers_add_to_one_balance_without_waiting(rows, connection, installation):
    post = "INSERT INTO postings VALUES ($1, 1, 1, 'gateway_balance', '', 5, now()), ($1, 1, 2, 'bank', '', -5, now())"
    other = await asyncpg.connect(installation["SPLITROUTE_DATABASE_URL"])

    async with connection.transaction():
        await connection.execute(post, "A")
        await asyncio.wait_for(other.execute(post, "B"), 20)
    await other.close()

    assert await rows("SELECT sum(debit_paise) FROM balances") == [(10,)]
