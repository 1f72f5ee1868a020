"""Fills the ledger's tables with copies of orders that were really played, each with ids and a time of its own."""

import asyncpg

RESTAURANTS, DRIVERS, CUSTOMERS = 2000, 5000, 200_000
DISHES = ["Dosa", "Biryani", "Chaat", "Thali"]
FIRST_ORDER = 10_000_000
# One copy in this many is of the order whose refund failed, so the queue grows with the orders.
FAILED_EVERY = 500

_CHUNK_ORDERS = 10_000
_PAYEES = f"""
INSERT INTO snapshots
SELECT $1 || 's/' || $2 || n, 1, (snapshot::jsonb || jsonb_build_object('id', $2 || n, 'name',
    'Example ' || (ARRAY{DISHES})[n % 4 + 1] || ' ' || n
))::text
FROM snapshots, generate_series(2, $3) n WHERE key = $1 || 's/' || $2 || '1'
"""
# 5,000 orders a day, and the copies go further and further back.
_COPIES = f"""
CREATE TEMPORARY TABLE copies AS
SELECT ({FIRST_ORDER} + n)::text AS key,
    CASE WHEN n % {FAILED_EVERY} = 0 THEN '{{failed}}' ELSE '{{paid}}' END AS model,
    n * interval '17 s' AS ago, 'c' || (n * 7919::bigint % {CUSTOMERS}) AS customer,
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
