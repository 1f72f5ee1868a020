"""Reads the attention queue, which the ledger fills and, where it can, empties."""

from datetime import UTC, datetime
from typing import Any

import asyncpg

from splitroute_api.operations.kinds import kind_of
from splitroute_api.operations.parameters import shown
from splitroute_api.operations.sentences import title
from splitroute_common.database import Database
from splitroute_schemas.events import is_payee_key, key_field

_OPEN_FOR_KEY = "SELECT * FROM attention WHERE key = $1 AND closed_at IS NULL ORDER BY opened_at, id LIMIT 100"
_COUNTS = "SELECT name, count(*), min(opened_at) AS oldest_at FROM attention WHERE closed_at IS NULL GROUP BY name"


async def open_for(database: Database, key: str) -> list[dict[str, Any]]:
    return [item_of(row) for row in await database.fetch(_OPEN_FOR_KEY, key)]


async def counts(database: Database) -> list[dict[str, Any]]:
    """Of open items by kind, the commonest first."""
    rows = sorted(map(shown, await database.fetch(_COUNTS)), key=lambda row: (-row["count"], row["name"]))
    return [_named(row.pop("name")) | row for row in rows]


def item_of(row: asyncpg.Record) -> dict[str, Any]:
    name, key, kind, stored = row["name"], row["key"], kind_of(row["name"]), shown(row)
    copied = ("id", "message", "occurrences", "opened_at", "last_at", "assignee", "closed_at", "closed_by", "note")
    return _named(name) | {
        **{field: stored[field] for field in copied},
        "order_id": key if key and key_field(key) == "order_id" else None,
        "payee": key if is_payee_key(key) else None,
        "event_id": row["subject"] or None if name.startswith("webhook_") else None,
        "age_s": max(0, int(((row["closed_at"] or datetime.now(UTC)) - row["opened_at"]).total_seconds())),
        "owner": row["assignee"] or kind.team,
        "next_step": kind.next_step,
        "can_retry": kind.retry is not None and row["closed_at"] is None,
    }


def _named(name: str) -> dict[str, Any]:
    return {"kind": name, "title": title(name), "team": kind_of(name).team}
