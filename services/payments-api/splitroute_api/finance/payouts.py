"""Payout runs: a preview, a request, and a second person's approval of exactly those lines."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import get_args

import msgspec
from aiohttp import web

from splitroute_api.access.rules import key_or_staff, staff
from splitroute_api.approvals.desk import Approvals, Kind
from splitroute_api.bodies import fields
from splitroute_api.bodies.additions import PAYEE_KINDS
from splitroute_api.bodies.decoding import NO_FIELDS, Body
from splitroute_api.bodies.fields import Text200, TotalPaise
from splitroute_api.finance import run_pages
from splitroute_api.finance.runner import Runner
from splitroute_api.finance.runs import WHOLE_RUN_WAIT_S, Plan, Run, Runs, new_run_id
from splitroute_api.http import paging
from splitroute_api.http.answers import success, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.lookup import Payees
from splitroute_api.queries import PAYEE_BALANCE
from splitroute_api.refusal import Refusal, invalid
from splitroute_common.rupees import rupees
from splitroute_schemas.finance import PayoutMethod

METHODS: tuple[PayoutMethod, ...] = get_args(PayoutMethod)
PREVIEW_LIFE = timedelta(hours=24)
LEAST_PAISE = 100
RUNS_A_PAGE_MAX = 20

_PREVIEW_LOOKS, _LOOK_EVERY_S = 60, 0.05
_CREATE = f"""
WITH run AS (INSERT INTO balance_runs (id, kind, stage, minimum_paise, created_by) VALUES ($1, $2, 'checking', $3, $4))
INSERT INTO balance_run_lines (run_id, number, payee, amount_paise, stage)
SELECT $1, row_number() OVER (ORDER BY key), key, balance_paise, 'unchecked'
FROM payees, LATERAL ({PAYEE_BALANCE.format(party="payees.key")}) money
WHERE kind = coalesce($5, kind) AND CASE WHEN $6::text[] IS NULL THEN balance_paise > 0 ELSE key = ANY($6) END
"""
_NEWEST = """
SELECT * FROM balance_runs WHERE kind = ANY($1) AND (created_at, id) <= ($2, $3) ORDER BY created_at DESC, id DESC
LIMIT $4
"""


class _PreviewBody(Body):
    method: str
    minimum_paise: TotalPaise = LEAST_PAISE
    kind: str | None = None
    payees: list[Text200] | None = None


PREVIEW = msgspec.json.Decoder(_PreviewBody)


async def named_run(runs: Runs, call: Call) -> Run:
    return await runs.get(fields.identifier(call.request.match_info["id"], "id"), *METHODS)


def _summary(plan: Plan) -> str:
    to_whom = f"{plan.line_count:,} payee{'' if plan.line_count == 1 else 's'}"
    return f"Pay {rupees(plan.total_paise)} to {to_whom} by {plan.kind.replace('_', ' ')}, as listed in {plan.run_id}"


@dataclass
class PayoutRoutes:
    runs: Runs
    runner: Runner
    payees: Payees
    approvals: Approvals

    def __post_init__(self) -> None:
        self._kind = self.approvals.register(Kind("payout-run", "books:write", Plan, _summary, self.runner.start))

    def add_to(self, router: Router) -> None:
        read, write = key_or_staff("books:read"), staff("books:write")
        router.add("POST", "/payout-runs", self.preview, write)
        router.add("GET", "/payout-runs", self.newest, read)
        router.add("GET", "/payout-runs/{id}", self.get, read)
        router.add("GET", "/payout-runs/{id}/lines", self.lines, read)
        router.add("POST", "/payout-runs/{id}/request", self.request, write)

    async def preview(self, call: Call) -> web.Response:
        """Reserves nothing. A large one is answered with 202 while it is still being prepared."""
        body, run_id = await call.body(PREVIEW), new_run_id()
        method = fields.choice(body.method.replace("-", "_"), METHODS, "method")
        if body.minimum_paise < LEAST_PAISE:
            raise invalid("minimum_paise", f"must be at least {LEAST_PAISE}, since no less than one rupee is paid out")
        kind = fields.choice(body.kind, PAYEE_KINDS, "kind") if body.kind else None
        for place, key in enumerate(body.payees or ()):
            if not self.payees.exists(key):
                raise invalid(f"payees[{place}]", "must be the key of a payee, such as restaurants/42 or drivers/7")
        await self.runs.forget_unused()
        chosen = method, body.minimum_paise, call.principal.id, kind, body.payees
        await self.runs.database.fetch(_CREATE, run_id, *chosen, timeout_s=WHOLE_RUN_WAIT_S)
        self.runner.wake()
        for _ in range(_PREVIEW_LOOKS):
            await asyncio.sleep(_LOOK_EVERY_S)
            if (run := await self.runs.get(run_id, method)).stage != "checking":
                break
        shown = await run_pages.summary(self.runs.database, run)
        return success(to_json(shown), 202 if run.stage == "checking" else 200)

    async def newest(self, call: Call) -> bytes:
        page, database = paging.time_page(call.request), self.runs.database
        page = page._replace(limit=min(page.limit, RUNS_A_PAGE_MAX))
        rows = await database.fetch(_NEWEST, METHODS, page.at, page.tie, page.limit + 1)
        cursor = page.cut(rows, "created_at", "id")
        shown = [await run_pages.summary(database, msgspec.convert(dict(row), Run)) for row in rows]
        return to_json({"runs": shown, "next_cursor": cursor})

    async def get(self, call: Call) -> bytes:
        return to_json(await run_pages.summary(self.runs.database, await named_run(self.runs, call)))

    async def lines(self, call: Call) -> bytes:
        return await run_pages.lines(self.runs.database, await named_run(self.runs, call), call)

    async def request(self, call: Call) -> web.Response:
        await call.body(NO_FIELDS)
        run = await named_run(self.runs, call)
        if run.stage == "checking":
            raise Refusal(409, "RUN_NOT_READY", "The preview is still being prepared")
        if run.stage != "ready":
            raise Refusal(409, "RUN_STARTED", "The run has been approved already")
        if run.created_at < datetime.now(UTC) - PREVIEW_LIFE:
            raise Refusal(409, "PREVIEW_TOO_OLD", "The preview is more than a day old: make a new one")
        if not (plan := await self.runs.plan(run.id, run.kind)).line_count:
            raise Refusal(409, "NOTHING_TO_PAY", "The preview has no line to pay")
        return await self.approvals.request(call, self._kind, run.id, plan, plan)
