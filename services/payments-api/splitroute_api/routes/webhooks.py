"""The webhooks that the ledger holds and that match no order or payee."""

from dataclasses import dataclass
from typing import Any

import asyncpg
import msgspec

from splitroute_api import queries
from splitroute_api.access.rules import key_or_staff
from splitroute_api.http.answers import timestamp, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.paging import time_page
from splitroute_api.http.parameters import one_of
from splitroute_api.http.router import Router
from splitroute_common.database import Database


@dataclass(frozen=True)
class WebhookRoutes:
    database: Database

    def add_to(self, router: Router) -> None:
        router.add("GET", "/webhooks/unmatched", self.unmatched, key_or_staff("books:read"))

    async def unmatched(self, call: Call) -> bytes:
        page = time_page(call.request, b"")
        foreign = wanted == "true" if (wanted := one_of(call, "foreign", ("true", "false"))) else None
        rows = await self.database.fetch(queries.UNMATCHED_WEBHOOKS, page.limit + 1, page.at, page.tie, foreign)
        cursor = page.cut(rows, "received_at", "digest")
        return to_json({"webhooks": [_shown(row) for row in rows], "next_cursor": cursor})


def _shown(row: asyncpg.Record) -> dict[str, Any]:
    return {
        "event_id": row["event_id"],
        "event": row["event"],
        "received_at": timestamp(row["received_at"]),
        "gateway_ids": msgspec.Raw(row["owner_ids"]),
        "foreign": row["is_foreign"],
    }
