"""Asking for a reconciliation, and reading what each one found. The ledger carries them out."""

from dataclasses import dataclass
from datetime import datetime, time

import asyncpg
import msgspec

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import key_or_staff, staff
from splitroute_api.bodies.decoding import Body
from splitroute_api.http.answers import shown_row, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.key_paging import NEWEST_ID, key_page
from splitroute_api.http.parameters import one_of, row_id
from splitroute_api.http.router import Router
from splitroute_api.reconciliation.owners import with_owner
from splitroute_api.refusal import Refusal, invalid
from splitroute_api.reports.days import day_of, today
from splitroute_common.database import Database
from splitroute_common.rupees import IST

STATES = ("open", "waiting", "recovered", "accepted", "resolved")

_RUN = """
    id, status, requested_by, requested_at, since, started_at, finished_at, covers_from, step, counts, balance, error
"""
# Requests that have not begun are one run, which goes back as far as any of them asked.
_REQUEST = f"""
INSERT INTO reconciliations (requested_by, since) VALUES ($1, $2)
ON CONFLICT (status) WHERE status = 'requested' DO UPDATE SET since = least(reconciliations.since, excluded.since)
RETURNING {_RUN}
"""
_NEWEST = f"SELECT {_RUN} FROM reconciliations WHERE id <= $1 ORDER BY id DESC LIMIT $2"
_FINDINGS = """
SELECT * FROM (
    SELECT findings.id, kind, entity_id, findings.key, settlement_id, ours, theirs, findings.message,
        first_run, last_run, found_at, attention_id,
        CASE WHEN state = 'open' AND closed_at IS NOT NULL THEN 'accepted' ELSE state END AS state
    FROM findings LEFT JOIN attention ON attention.id = attention_id WHERE $1 BETWEEN first_run AND last_run
) found
WHERE state = coalesce($2, state) AND id >= $3 ORDER BY id LIMIT $4
"""


class _ReconciliationBody(Body):
    since: str | None = None


REQUEST_BODY = msgspec.json.Decoder(_ReconciliationBody)


@dataclass(frozen=True)
class ReconciliationRoutes:
    database: Database
    audit: Audit

    def add_to(self, router: Router) -> None:
        router.add("POST", "/reconciliations", self.request, staff("books:write"))
        router.add("GET", "/reconciliations", self.newest, key_or_staff("books:read"))
        router.add("GET", "/reconciliations/{id}", self.one, key_or_staff("books:read"))
        router.add("GET", "/reconciliations/{id}/findings", self.findings, key_or_staff("books:read"))

    async def request(self, call: Call) -> bytes:
        typed = ((await call.body(REQUEST_BODY)).since or "").strip()
        since = _start_of_day(typed) if typed else None
        await self.audit.record(call, "reconciliation.request", "books", None, {"since": since})
        [run] = await self.database.fetch(_REQUEST, call.principal.id, since)
        return to_json(_shown_run(run))

    async def newest(self, call: Call) -> bytes:
        page = key_page(call.request, NEWEST_ID)
        rows = await self.database.fetch(_NEWEST, page.start, page.limit + 1)
        cursor = page.cut(rows, "id")
        return to_json({"reconciliations": [_shown_run(row) for row in rows], "next_cursor": cursor})

    async def one(self, call: Call) -> bytes:
        return to_json(_shown_run(await self._run(call)))

    async def findings(self, call: Call) -> bytes:
        page = key_page(call.request, 0)
        state, run = one_of(call, "state", STATES), await self._run(call)
        rows = await self.database.fetch(_FINDINGS, run["id"], state, page.start, page.limit + 1)
        cursor = page.cut(rows, "id")
        return to_json({"findings": [with_owner(row) for row in rows], "next_cursor": cursor})

    async def _run(self, call: Call) -> asyncpg.Record:
        if rows := await self.database.fetch(f"SELECT {_RUN} FROM reconciliations WHERE id = $1", row_id(call)):
            return rows[0]
        raise Refusal(404, "RECONCILIATION_NOT_FOUND", "There is no reconciliation with this id", "id")


def _start_of_day(typed: str) -> datetime:
    if (day := day_of(typed, "since")) > today():
        raise invalid("since", "must not be after today, in IST")
    return datetime.combine(day, time(), IST)


def _shown_run(row: asyncpg.Record) -> dict[str, object]:
    return shown_row(dict(row), ("counts", "balance"))
