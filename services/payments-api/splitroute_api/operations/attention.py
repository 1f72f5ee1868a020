"""Reads the attention queue, which the ledger fills and, where it can, empties."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any

import asyncpg
import msgspec

from splitroute_api.http.answers import shown_row
from splitroute_api.operations.kinds import kind_of
from splitroute_api.operations.sentences import title
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database
from splitroute_schemas.events import is_payee_key, key_field

Offset = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]

_PARKED_AT = re.compile(r"partition \d+, offset (\d+):")
_OPEN_FOR_KEY = "SELECT * FROM attention WHERE key = $1 AND closed_at IS NULL ORDER BY opened_at, id LIMIT 100"
_COUNTS = "SELECT name, count(*), min(opened_at) AS oldest_at FROM attention WHERE closed_at IS NULL GROUP BY name"


async def open_for(database: Database, key: str) -> list[dict[str, Any]]:
    return [item_of(row) for row in await database.fetch(_OPEN_FOR_KEY, key)]


async def counts(database: Database) -> list[dict[str, Any]]:
    """Of open items by kind, the commonest first."""
    rows = sorted(map(dict, await database.fetch(_COUNTS)), key=lambda row: (-row["count"], row["name"]))
    return [_named(row.pop("name")) | shown_row(row) for row in rows]


def item_of(row: asyncpg.Record) -> dict[str, Any]:
    name, key, kind, stored = row["name"], row["key"], kind_of(row["name"]), shown_row(dict(row))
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
        "can_close": not kind.closes_itself and row["closed_at"] is None,
        "parked_offset": int(at[1]) if name == "input_parked" and (at := _PARKED_AT.search(row["message"])) else None,
    }


def parked_among(items: list[dict[str, Any]]) -> dict[str, Any] | None:
    return next((item for item in items if item["kind"] == "input_parked"), None)


def require_parked_at(item: dict[str, Any], offset: int) -> None:
    """The engine has the last word, and would ignore the request without saying why."""
    if item["parked_offset"] != offset:
        raise Refusal(409, "NOT_PARKED", f"The item is not about an input that is parked at offset {offset}")


def _named(name: str) -> dict[str, Any]:
    return {"kind": name, "title": title(name), "team": kind_of(name).team}
