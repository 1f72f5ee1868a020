"""The webhooks that the ledger holds and that match no order or payee."""

from dataclasses import dataclass
from typing import Any

import asyncpg
import msgspec

from splitroute_api import queries
from splitroute_api.access.rules import key_or_staff
from splitroute_api.bodies import fields
from splitroute_api.http.answers import timestamp, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.paging import CursorTime, cursor_for, from_cursor_time, page_limit, page_start, to_cursor_time
from splitroute_api.http.router import Router
from splitroute_common.database import Database


class _Start(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    received_us: CursorTime
    digest: bytes


_NEWEST = _Start(10**17, b"")


@dataclass(frozen=True)
class WebhookRoutes:
    database: Database

    def add_to(self, router: Router) -> None:
        router.add("GET", "/webhooks/unmatched", self.unmatched, key_or_staff("books:read"))

    async def unmatched(self, call: Call) -> bytes:
        limit, start = page_limit(call.request), page_start(call.request, _Start) or _NEWEST
        wanted = call.request.query.get("foreign")
        foreign = fields.choice(wanted, ("true", "false"), "foreign") == "true" if wanted else None
        received_at = from_cursor_time(start.received_us)
        rows = await self.database.fetch(queries.UNMATCHED_WEBHOOKS, limit + 1, received_at, start.digest, foreign)
        cursor = None
        if len(rows) > limit:
            following = rows.pop()
            cursor = cursor_for(_Start(to_cursor_time(following["received_at"]), following["digest"]))
        return to_json({"webhooks": [_shown(row) for row in rows], "next_cursor": cursor})


def _shown(row: asyncpg.Record) -> dict[str, Any]:
    return {
        "event_id": row["event_id"],
        "event": row["event"],
        "received_at": timestamp(row["received_at"]),
        "gateway_ids": msgspec.Raw(row["owner_ids"]),
        "foreign": row["is_foreign"],
    }
