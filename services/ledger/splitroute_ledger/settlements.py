"""Stores Razorpay's settlements, which belong to no one order."""

from collections.abc import Sequence

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from splitroute_ledger.batch import Stray
from splitroute_ledger.postgres import columns
from splitroute_schemas.facts import UNSURE

# The first sure report of a settlement stands, until a reconciliation reads it again.
_INSERT = text("""
    INSERT INTO settlements (id, status, amount_paise, utr, received_at)
    SELECT DISTINCT ON (id) id, status, amount_paise, utr, to_timestamp(0) + received_ms * interval '1 ms'
    FROM unnest(:id ::text[], :status ::text[], :amount_paise ::bigint[], :utr ::text[], :received_ms ::bigint[])
        AS new (id, status, amount_paise, utr, received_ms)
    ORDER BY id, status = :unsure, received_ms
    ON CONFLICT (id) DO UPDATE SET status = excluded.status, amount_paise = excluded.amount_paise, utr = excluded.utr
    WHERE settlements.status = :unsure OR (settlements.status = 'created' AND excluded.status <> :unsure)
""")


async def store_settlements(connection: AsyncConnection, strays: Sequence[Stray]) -> None:
    rows = [
        (settlement.id, settlement.status, settlement.amount_paise, settlement.utr, received_ms)
        for news, received_ms, _ in strays
        for settlement in news.settlements
    ]
    if rows:
        await connection.execute(_INSERT, {"unsure": UNSURE, **columns("id status amount_paise utr received_ms", rows)})
