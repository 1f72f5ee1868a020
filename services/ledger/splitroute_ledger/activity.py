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
_CLEAR = text("""
    UPDATE attention SET closed_at = now()
    FROM unnest(:key ::text[], :name ::text[], :at_ms ::bigint[]) AS cleared (key, name, at_ms)
    WHERE closed_at IS NULL AND (attention.key, attention.name) = (cleared.key, cleared.name)
        AND last_at <= to_timestamp(0) + at_ms * interval '1 ms'
""")
_ROW_ENTRIES_MAX = 50


async def store_activity(connection: AsyncConnection, entries: Sequence[Activity]) -> None:
    """Call it after the batch's alerts are stored, since it may clear them."""
    by_key: dict[str, list[Activity]] = defaultdict(list)
    for entry in entries:
        by_key[entry.key].append(entry)
    # Rows are kept small, so that a reader's limit on rows bounds its work.
    rows = [
        (key, some[start].at_ms, msgspec.json.encode(some[start : start + _ROW_ENTRIES_MAX]).decode())
        for key, some in by_key.items()
        for start in range(0, len(some), _ROW_ENTRIES_MAX)
    ]
    if rows:
        await connection.execute(_INSERT, columns("key at_ms entries", rows))
    if arrivals := {entry.detail: entry.at_ms for entry in entries if entry.kind == "webhook"}:
        await connection.execute(_NOTE_ARRIVALS, columns("event_id at_ms", list(arrivals.items())))
    if cleared := [(entry.key, entry.clears, entry.at_ms) for entry in entries if entry.clears]:
        await connection.execute(_CLEAR, columns("key name at_ms", cleared))
