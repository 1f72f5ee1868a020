"""Disputes by their deadlines, who bears each, and the evidence for Razorpay."""

from dataclasses import dataclass
from datetime import datetime

import msgspec
from aiohttp import web

from splitroute_api import dry_run, queries
from splitroute_api.access.audit import Audit
from splitroute_api.access.parties import read_order
from splitroute_api.access.rules import key_or_staff, staff
from splitroute_api.bodies import additions, fields
from splitroute_api.bodies.decoding import Body
from splitroute_api.engine import Engine, accepted
from splitroute_api.finance import evidence
from splitroute_api.http import paging
from splitroute_api.http.answers import shown_row, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.parameters import one_of
from splitroute_api.http.router import Router
from splitroute_api.lookup import Payees
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database
from splitroute_schemas.events import payee_key
from splitroute_schemas.finance import AssignDispute

STATUSES = ("open", "under_review", "won", "lost", "closed")

# Those that are still undecided come first, the nearest deadline leading.
_PAGE = f"""
SELECT * FROM (
    SELECT * FROM (
        SELECT id, order_id, razorpay_payment_id, status, phase, reason, amount_paise, deducted_paise, borne_by,
            respond_by, coalesce(status = 'open' AND respond_by < now(), false) AS overdue,
            status IN ('won', 'lost', 'closed') AS is_over, coalesce(respond_by, '3000-01-01Z') AS due
        FROM disputes
    ) listed
    WHERE (is_over, due, id) >= ($2, $3, $4) ORDER BY is_over, due, id {paging.AS_NEEDED}
) onwards
WHERE status = coalesce($1, status) ORDER BY is_over, due, id LIMIT $5
"""
_BORNE_BY = "SELECT borne_by FROM disputes WHERE order_id = $1 AND id = $2"
_DOCUMENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class _Start(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    is_over: bool
    due_us: paging.CursorTime
    id: paging.CursorKey


class _BearerBody(Body):
    borne_by: str


ASSIGN = msgspec.json.Decoder(_BearerBody)


@dataclass(frozen=True)
class DisputeRoutes:
    engine: Engine
    payees: Payees
    database: Database
    audit: Audit

    def add_to(self, router: Router) -> None:
        router.add("GET", "/disputes", self.page, key_or_staff("orders:read"))
        router.add("POST", "/orders/{id}/disputes/{dispute_id}/assign", self.assign, staff("books:write"))
        router.add("GET", "/orders/{id}/disputes/{dispute_id}/evidence", self.evidence, key_or_staff("orders:read"))

    async def page(self, call: Call) -> bytes:
        limit, start = paging.page_limit(call.request), paging.page_start(call.request, _Start) or _Start(False, 0, "")
        place = start.is_over, paging.from_cursor_time(start.due_us), start.id
        rows, cursor = await self.database.fetch(_PAGE, one_of(call, "status", STATUSES), *place, limit + 1), None
        if len(rows) > limit:
            following = rows.pop()
            due: datetime = following["due"]
            cursor = paging.cursor_for(_Start(following["is_over"], paging.to_cursor_time(due), following["id"]))
        shown = [shown_row({k: v for k, v in row.items() if k not in ("is_over", "due")}) for row in rows]
        return to_json({"disputes": shown, "next_cursor": cursor})

    async def assign(self, call: Call) -> bytes:
        order_id, borne_by = call.order_id(), additions.bearer((await call.body(ASSIGN)).borne_by)
        dispute_id, admin = _dispute_id(call), call.principal.id
        command = AssignDispute(caller=self.engine.caller(), dispute_id=dispute_id, borne_by=borne_by, admin=admin)
        if dry_run.is_dry_run(call):
            return to_json(dry_run.shown(await dry_run.foresee(self.engine, order_id, command)))
        before = next(map(dict, await self.database.fetch(_BORNE_BY, order_id, dispute_id)), None)
        await self.audit.record(call, "dispute.assign", order_id, before, {"id": dispute_id, "borne_by": borne_by})
        return accepted(await self.engine.ask(order_id, command)).data

    async def evidence(self, call: Call) -> bytes | web.Response:
        order_id, dispute_id, form = call.order_id(), _dispute_id(call), one_of(call, "format", ("json", "html"))
        rows = await self.database.fetch(queries.ORDERS_WITH_TIMELINES, [order_id])
        order = read_order(rows[0]["snapshot"]) if rows else {}
        if not (dispute := next((each for each in order.get("disputes", []) if each["id"] == dispute_id), None)):
            raise Refusal(404, "DISPUTE_NOT_FOUND", "There is no such dispute on that order", "dispute_id")
        restaurant = await self.payees.find(payee_key("restaurant", order["restaurant_id"]))
        gathered = evidence.gather(order, dispute, msgspec.json.decode(rows[0]["timeline"]), restaurant.name)
        if form != "html":
            return to_json(gathered)
        headers = {"Content-Security-Policy": _DOCUMENT_POLICY, "Cache-Control": "no-store"}
        return web.Response(text=evidence.as_page(gathered), content_type="text/html", headers=headers)


def _dispute_id(call: Call) -> str:
    return fields.identifier(call.request.match_info["dispute_id"], "dispute_id")
