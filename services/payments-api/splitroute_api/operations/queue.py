"""The attention queue's routes: list, assign, close, retry and drop."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from typing import Any, get_args

import asyncpg
import msgspec

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import staff
from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import NO_FIELDS, Body
from splitroute_api.dry_run import refuse_dry_run
from splitroute_api.http import paging
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.parameters import is_set, one_of, row_id, words
from splitroute_api.http.router import Router
from splitroute_api.operations import attention
from splitroute_api.operations.kinds import KINDS, OTHER, Team, kind_of
from splitroute_api.operations.remedies import Remedies
from splitroute_api.refusal import Refusal, invalid
from splitroute_common.database import Database

RETRIES_PER_REQUEST_MAX = 50
_RETRIES_AT_ONCE = 25

_FILTER = "($4::text[] IS NULL OR name = ANY($4)) AND name <> ALL($5::text[]) AND ($6 = '' OR assignee = $6)"
_OPEN = f"""
SELECT *, opened_at AS place FROM attention WHERE closed_at IS NULL AND (opened_at, id) >= ($1, $2) AND {_FILTER}
ORDER BY opened_at, id LIMIT $3
"""
_CLOSED = f"""
SELECT *, closed_at AS place FROM attention WHERE closed_at IS NOT NULL AND (closed_at, id) <= ($1, $2) AND {_FILTER}
ORDER BY closed_at DESC, id DESC LIMIT $3
"""
_ASSIGN = "UPDATE attention SET assignee = $2 WHERE id = $1 AND closed_at IS NULL RETURNING *"
_CLOSE = """
UPDATE attention SET closed_at = now(), closed_by = $2, note = $3 WHERE id = $1 AND closed_at IS NULL RETURNING *
"""


class _Assignment(Body):
    assignee: str | None


class _Closing(Body):
    note: str


class _Dropping(Body):
    offset: attention.Offset


DROPPING = msgspec.json.Decoder(_Dropping)
ASSIGNMENT = msgspec.json.Decoder(_Assignment)
CLOSING = msgspec.json.Decoder(_Closing)


@dataclass(frozen=True)
class QueueRoutes:
    database: Database
    audit: Audit
    remedies: Remedies

    def add_to(self, router: Router) -> None:
        write = staff("operations:write")
        router.add("GET", "/operations/attention", self.listing, staff("operations:read"))
        router.add("POST", "/operations/attention/retry", self.retry_all, write)
        router.add("POST", "/operations/attention/{id}/retry", self.retry, write)
        router.add("POST", "/operations/attention/{id}/assign", self.assign, write)
        router.add("POST", "/operations/attention/{id}/close", self.close, write)
        router.add("POST", "/operations/attention/{id}/drop", self.drop, staff("inputs:drop"))

    async def listing(self, call: Call) -> bytes:
        limit, closed = paging.page_limit(call.request), is_set(call, "closed")
        (rows, cursor), counts = await asyncio.gather(
            self._page(call, limit, closed=closed, retryable=is_set(call, "retryable")), attention.counts(self.database)
        )
        items, total = [attention.item_of(row) for row in rows], sum(kind["count"] for kind in counts)
        return to_json({"items": items, "counts": counts, "open": total, "next_cursor": cursor})

    async def assign(self, call: Call) -> bytes:
        item, body = await self._open_item(call), await call.body(ASSIGNMENT)
        assignee = fields.text(body.assignee, "assignee").lower() or None
        if assignee and not await self.database.fetch(
            "SELECT FROM staff WHERE username = $1 AND NOT disabled", assignee
        ):
            raise invalid("assignee", "must be the username of a member of staff, or null")
        await self._record(call, "assign", item, {"assignee": item["assignee"]}, assignee=assignee)
        return await self._change(_ASSIGN, item, assignee)

    async def close(self, call: Call) -> bytes:
        item, note = await self._open_item(call), fields.reason((await call.body(CLOSING)).note, "note")
        if item["name"] == "input_parked":  # nothing else would show that the order stands still
            raise Refusal(409, "STILL_PARKED", "Parked inputs must be resumed, and this item then closes by itself")
        if kind_of(item["name"]).closes_itself:
            raise Refusal(409, "MONEY_STILL_OWED", "Money is still owed. This item closes by itself once it is paid")
        await self._record(call, "close", item, note=note)
        return await self._change(_CLOSE, item, call.principal.id, note)

    async def retry(self, call: Call) -> bytes:
        item = await self._open_item(call)
        await call.body(NO_FIELDS)
        if kind_of(item["name"]).retry is None:
            raise Refusal(409, "NOT_RETRYABLE", "This kind of item has nothing to retry")
        await self._record(call, "retry", item)
        await self.remedies.retry(item, call.principal.id)
        return to_json({"id": item["id"], "outcome": "retried"})

    async def drop(self, call: Call) -> bytes:
        item, offset = await self._open_item(call), (await call.body(DROPPING)).offset
        attention.require_parked_at(attention.item_of(item), offset)
        await self._record(call, "drop", item, offset=offset)
        await self.remedies.resume(item["key"], offset)
        return to_json({"id": item["id"], "offset": offset})

    async def retry_all(self, call: Call) -> bytes:
        await call.body(NO_FIELDS)
        refuse_dry_run(call)
        rows, cursor = await self._page(call, RETRIES_PER_REQUEST_MAX, closed=False, retryable=True)
        turns = asyncio.Semaphore(_RETRIES_AT_ONCE)

        async def retry(item: asyncpg.Record) -> dict[str, Any]:
            async with turns:
                about = {"item": item["id"], "kind": item["name"]}
                entry_id = await self.audit.begin(call.principal, "attention.retry", _subject(item), None, about)
                try:
                    await self.remedies.retry(item, call.principal.id)
                except Refusal as refusal:
                    await self.audit.conclude(entry_id, refusal.code)
                    return {"id": item["id"], "outcome": "refused", "code": refusal.code, "message": refusal.message}
                await self.audit.conclude(entry_id, "done")
                return {"id": item["id"], "outcome": "retried", "code": None, "message": None}

        results = await asyncio.gather(*map(retry, rows))
        outcomes = {"retried": 0, "refused": 0} | Counter(result["outcome"] for result in results)
        return to_json({"found": len(rows), **outcomes, "results": results, "next_cursor": cursor})

    async def _page(
        self, call: Call, limit: int, *, closed: bool, retryable: bool
    ) -> tuple[list[asyncpg.Record], str | None]:
        page = paging.time_page(call.request, 0, newest_first=closed)._replace(limit=limit)
        kind, team = words(call, "kind").lower(), one_of(call, "team", get_args(Team))
        names = [kind] if kind else None
        if retryable or team not in (None, OTHER.team):  # so a kind that is not listed cannot be meant
            names = names or list(KINDS)
            names = [name for name in names if name in KINDS]
        left_out = [
            name for name, known in KINDS.items() if (retryable and not known.retry) or team not in (None, known.team)
        ]
        statement, assignee = _CLOSED if closed else _OPEN, words(call, "assignee").lower()
        rows = await self.database.fetch(statement, page.at, page.tie, limit + 1, names, left_out, assignee)
        return rows, page.cut(rows, "place", "id")

    async def _open_item(self, call: Call) -> asyncpg.Record:
        rows = await self.database.fetch("SELECT * FROM attention WHERE id = $1", row_id(call))
        if not rows:
            raise Refusal(404, "ITEM_NOT_FOUND", "The attention queue has no such item")
        if rows[0]["closed_at"]:
            raise _already_closed()
        call.key = rows[0]["key"]
        return rows[0]

    async def _record(self, call: Call, verb: str, item: asyncpg.Record, before: object = None, **after: Any) -> None:
        about = {"item": item["id"], "kind": item["name"]}
        await self.audit.record(call, f"attention.{verb}", _subject(item), before, about | after)

    async def _change(self, statement: str, item: asyncpg.Record, *values: str | None) -> bytes:
        if not (rows := await self.database.fetch(statement, item["id"], *values)):
            raise _already_closed()
        return to_json(attention.item_of(rows[0]))


def _subject(item: asyncpg.Record) -> str:
    return item["key"] or f"attention/{item['id']}"


def _already_closed() -> Refusal:
    return Refusal(409, "ITEM_CLOSED", "The item is already closed")
