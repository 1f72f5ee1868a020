"""Stores what the services did for each order or payee: one row for each key in a batch."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from splitroute_ledger.postgres import columns
from splitroute_schemas.operations import Activity

_INSERT = text("""
    INSERT INTO activity (key, at, entries)
    SELECT key, to_timestamp(0) + at_ms * interval '1 ms', entries
    FROM unnest(:key ::text[], :at_ms ::bigint[], :entries ::text[]) AS new (key, at_ms, entries)
""")
_NOTE_ARRIVALS = text("""
    INSERT INTO webhook_arrivals (event_id, at)
    SELECT event_id, to_timestamp(0) + at_ms * interval '1 ms'
    FROM unnest(:event_id ::text[], :at_ms ::bigint[]) AS new (event_id, at_ms)
""")
# In anyone's text, these quotes would be escaped.
_CLOSE_CLEARED = text("""
    UPDATE attention SET closed_at = now()
    WHERE id = ANY(ARRAY(
        SELECT id FROM attention item
        WHERE closed_at IS NULL AND name IN ('input_parked', 'gateway_outage') AND EXISTS (
            SELECT FROM activity
            WHERE key = item.key AND at >= item.last_at AND strpos(entries, '"clears"\\:"' || item.name || '"') > 0
            OFFSET 0
        )
        FOR UPDATE SKIP LOCKED
    ))
""")
_ROW_ENTRIES_MAX = 50


async def store_activity(connection: AsyncConnection, entries: Sequence[Activity]) -> None:
    """Call it after the batch's alerts are stored, since it may clear them."""
    by_key: dict[str, list[Activity]] = defaultdict(list)
    clearing: list[list[Activity]] = []  # each in a row of its own, which then has its time
    for entry in entries:
        if entry.clears:
            clearing.append([entry])
        else:
            by_key[entry.key].append(entry)
    # Rows are kept small, so that a reader's limit on rows bounds its work.
    rows = [
        (some[0].key, some[start].at_ms, msgspec.json.encode(some[start : start + _ROW_ENTRIES_MAX]).decode())
        for some in (*by_key.values(), *clearing)
        for start in range(0, len(some), _ROW_ENTRIES_MAX)
    ]
    if rows:
        await connection.execute(_INSERT, columns("key at_ms entries", rows))
    if arrivals := {entry.detail: entry.at_ms for entry in entries if entry.kind == "webhook"}:
        await connection.execute(_NOTE_ARRIVALS, columns("event_id at_ms", list(arrivals.items())))
    if clearing:
        await close_cleared(connection)


async def close_cleared(connection: AsyncConnection) -> None:
    """Closes the items that stored activity has cleared. It has a topic of its own, so it can come before the alert."""
    await connection.execute(_CLOSE_CLEARED)
