"""Fills the ledger's tables with copies of orders that were really played, each with ids and a time of its own."""

import asyncpg

RESTAURANTS, DRIVERS, CUSTOMERS = 2000, 5000, 200_000
DISHES = ["Dosa", "Biryani", "Chaat", "Thali"]
FIRST_ORDER = 10_000_000
# One copy in this many is of the order whose refund failed, so the queue grows with the orders.
FAILED_EVERY = 500
APART_S = 17

_CHUNK_ORDERS = 10_000
_PAYEES = """
INSERT INTO snapshots
SELECT $1 || 's/' || $2 || n, 1, (snapshot::jsonb || jsonb_build_object('id', $2 || n))::text
FROM snapshots, generate_series(2, $3) n WHERE key = $1 || 's/' || $2 || '1'
"""
_NAMES = f"""
UPDATE payees SET name = 'Example ' || (ARRAY{DISHES})[substr(id, 2)::int % 4 + 1] || ' ' || substr(id, 2)
WHERE name IS NULL
"""
# 5,000 orders a day, and the copies go further and further back.
_COPIES = f"""
CREATE TEMPORARY TABLE copies AS
SELECT ({FIRST_ORDER} + n)::text AS key,
    CASE WHEN n % {FAILED_EVERY} = 0 THEN '{{failed}}' ELSE '{{paid}}' END AS model,
    n * interval '{APART_S} s' AS ago, 'c' || (n * 7919::bigint % {CUSTOMERS}) AS customer,
    'r' || (n % {RESTAURANTS} + 1) AS restaurant, 'd' || (n % {DRIVERS} + 1) AS driver
FROM generate_series({{first}}, {{last}}) n
"""
_OWN_ID = """
CREATE FUNCTION own_id(model_id text, key text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN model_id = '' THEN '' ELSE split_part(model_id, '_', 1) || '_'
    || left(translate(encode(decode(md5(model_id || key), 'hex'), 'base64'), '+/', 'xy'), 14) END
"""
_PARTY = "replace(replace({}, 'restaurants/r1', 'restaurants/' || restaurant), 'drivers/d1', 'drivers/' || driver)"
_FROM = "FROM copies c JOIN models.{} m ON m.{} = c.model"
_COPIED = {
    "events": "c.key, sequence, name, at - ago, amount_paise, own_id(reference, c.key), alert, details, digest",
    "postings": f"c.key, sequence, line, account, {_PARTY.format('party')}, amount_paise, at - ago",
    "snapshots": """c.key, sequence, (snapshot::jsonb || jsonb_build_object(
        'id', c.key, 'number', 'ORD-' || c.key, 'customer_id', customer,
        'restaurant_id', restaurant, 'driver_id', driver
    ))::text""",
    "gateway_ids": "own_id(gateway_id, c.key), c.key",
    "alerts": "id || c.key, name, c.key, at - ago, message",
    "activity": "c.key, at - ago, entries",
    "personal_data": "md5(c.key), c.key, sealed, created_at - ago, md5(customer || 'phone'), md5(customer || 'email')",
}


def customer_of(number: int) -> str:
    return f"c{number * 7919 % CUSTOMERS}"


class Clones:
    def __init__(self, connection: asyncpg.Connection, paid: str, failed: str) -> None:
        self._connection = connection
        self._models = {"paid": paid, "failed": failed}
        self._count = 0

    async def prepare(self) -> None:
        await self._connection.execute(f"{_OWN_ID}; CREATE SCHEMA models")
        for table in _COPIED:
            await self._connection.execute(f"CREATE TABLE models.{table} AS TABLE {table}; ANALYZE models.{table}")
        await self._connection.execute(_PAYEES, "restaurant", "r", RESTAURANTS)
        await self._connection.execute(_PAYEES, "driver", "d", DRIVERS)
        await self._connection.execute(_NAMES)

    async def fill_to(self, orders: int) -> None:
        # As in the ledger, whose triggers these rows go through.
        await self._connection.execute("SET jit = off")
        while self._count < orders:
            first, self._count = self._count + 1, min(orders, self._count + _CHUNK_ORDERS)
            async with self._connection.transaction():
                await self._connection.execute(_COPIES.format(first=first, last=self._count, **self._models))
                await self._connection.execute("SET LOCAL enable_seqscan = off")
                for table, columns in _COPIED.items():
                    source = _FROM.format(table, "owner" if table == "personal_data" else "key")
                    await self._connection.execute(f"INSERT INTO {table} SELECT {columns} {source} ORDER BY c.key")
                await self._connection.execute("DROP TABLE copies")
        await self._connection.execute("VACUUM ANALYZE")
        await self._connection.execute("CHECKPOINT")


# Razorpay's own ids rise with time, and these do too.
_BARE_ID = "CASE {0} WHEN '' THEN '' ELSE left({0}, -8) || c.key END"
_BARE = {
    "events": (
        f"c.key, sequence, name, at - ago, amount_paise, {_BARE_ID.format('reference')}, alert, details, digest"
    ),
    "postings": "c.key, sequence, line, account, party, amount_paise, at - ago",
    "snapshots": "c.key, sequence, replace(snapshot, '@key', c.key)",
    "gateway_ids": f"{_BARE_ID.format('gateway_id')}, c.key",
    "orders": """c.key, c.key, customer, restaurant, driver, order_status, payment_status, payment_method, total_paise,
        placed_at - ago, paid_at - ago, schedule_at, updated_at - ago, admin_review, awaits_answer""",
}
_BARE_MODELS = """
DELETE FROM models.events WHERE reference = '';
DELETE FROM models.postings WHERE account <> 'gateway_fees';
UPDATE models.snapshots
SET snapshot = regexp_replace(snapshot, '"((pay|order|trf|rfnd)_[A-Za-z0-9]{6})[A-Za-z0-9]{8}"', '"\\1@key"', 'g');
DROP INDEX gateway_ids_by_start, gateway_ids_by_end, orders_by_customer, orders_by_restaurant, orders_by_driver;
SET session_replication_role = replica;
SET synchronous_commit = off;
"""
_FIRST_DAY = "INSERT INTO daily_events SELECT min(placed_at)::date - 1, 'order_placed', 99, 0, 0 FROM orders"


async def fill_bare(connection: asyncpg.Connection, orders: int, usual: str, rare: str) -> None:
    """Many times faster: only the rows that reconciliation reads, with no trigger and no index for search.

    A copy's Razorpay ids are its model's, with its key for the last eight characters. The models are taken away.
    """
    await connection.execute("CREATE SCHEMA models; SET jit = off")
    for table in _BARE:
        await connection.execute(f"CREATE TABLE models.{table} AS TABLE {table}")
    await connection.execute(_BARE_MODELS)
    for table in _BARE:
        await connection.execute(f"DELETE FROM {table} WHERE key = ANY($1)", [usual, rare])
    for first in range(1, orders + 1, _CHUNK_ORDERS):
        last = min(orders, first + _CHUNK_ORDERS - 1)
        await connection.execute(_COPIES.format(first=first, last=last, paid=usual, failed=rare))
        for table, columns in _BARE.items():
            await connection.execute(f"INSERT INTO {table} SELECT {columns} {_FROM.format(table, 'key')}")
        await connection.execute("DROP TABLE copies")
    for statement in (_FIRST_DAY, f"VACUUM ANALYZE {', '.join(_BARE)}"):
        await connection.execute(statement)
