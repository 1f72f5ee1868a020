"""What payees were owed, or owed, before the books began: a whole file under one approval."""

import asyncio
import hashlib
from collections import defaultdict
from dataclasses import dataclass

import msgspec
from aiohttp import web

from splitroute_api import dry_run
from splitroute_api.access.rules import key_or_staff, staff
from splitroute_api.approvals.desk import Approvals, Kind
from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import Body, RowsBody, decode_rows
from splitroute_api.finance import run_pages
from splitroute_api.finance.balances import check_adjustment
from splitroute_api.finance.runner import Runner
from splitroute_api.finance.runs import WHOLE_RUN_WAIT_S, Plan, Run, Runs
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.lookup import Payees
from splitroute_api.refusal import Refusal, invalid
from splitroute_common.rupees import rupees
from splitroute_common.typed_rupees import paise_of
from splitroute_schemas.events import PayeeKind, payee_key

ROWS_MAX = 50_000
BODY_BYTES_MAX = 8 * 2**20

_ROWS_BETWEEN_PAUSES = 500
_KINDS: dict[str, PayeeKind] = {
    "restaurant": "restaurant",
    "store": "restaurant",
    "outlet": "restaurant",
    "driver": "driver",
    "rider": "driver",
}
_BOOKED = "SELECT key, amount_paise FROM events WHERE key = ANY($1::text[]) AND name = 'opening_balance_booked'"
_CREATE = """
WITH run AS (
    INSERT INTO balance_runs (id, kind, stage, reason, created_by) VALUES ($1, 'opening_balances', 'ready', $2, $3)
    ON CONFLICT DO NOTHING RETURNING id
)
INSERT INTO balance_run_lines (run_id, number, payee, amount_paise, stage)
SELECT run.id, number, payee, amount_paise, 'planned'
FROM run, unnest($4::text[], $5::bigint[]) WITH ORDINALITY AS given (payee, amount_paise, number)
"""


class BalanceRow(Body, kw_only=True):
    """A row's cells, as they were typed. `amount` is in rupees, and negative if the payee owes it."""

    row: int | None = None
    kind: str = ""
    id: str = ""
    amount: str = ""


class _ImportBody(RowsBody):
    rows: list[BalanceRow]
    reason: str = "Opening balance"


IMPORT = msgspec.json.Decoder(_ImportBody)


def _summary(plan: Plan) -> str:
    owed, owing = rupees(plan.total_paise - plan.negative_paise), rupees(-plan.negative_paise)
    return (
        f"Book the opening balances listed in {plan.run_id} ({plan.line_count:,}): we owe {owed}, and are owed {owing}"
    )


@dataclass
class OpeningRoutes:
    runs: Runs
    runner: Runner
    payees: Payees
    approvals: Approvals

    def __post_init__(self) -> None:
        self._kind = self.approvals.register(Kind("opening-balances", "books:write", Plan, _summary, self.runner.start))

    def add_to(self, router: Router) -> None:
        router.add("POST", "/opening-balances", self.import_rows, staff("books:write"))
        router.add("GET", "/opening-balances/{id}", self.get, key_or_staff("books:read"))
        router.add("GET", "/opening-balances/{id}/lines", self.lines, key_or_staff("books:read"))

    async def import_rows(self, call: Call) -> bytes | web.Response:
        """All or nothing, so that the approver sees the total of the whole file."""
        body = decode_rows(await call.raw_body(BODY_BYTES_MAX), IMPORT, ROWS_MAX, "split the file")
        reason, (amounts, problems) = fields.reason(body.reason), await self._check(body.rows)
        if dry_run.is_dry_run(call):
            return to_json(
                {
                    "dry_run": True,
                    "line_count": len(amounts),
                    "skipped_count": len(body.rows) - len(amounts) - len(problems),
                    "owed_paise": sum(paise for paise in amounts.values() if paise > 0),
                    "owing_paise": -sum(paise for paise in amounts.values() if paise < 0),
                    "problems": [{"row": row, "problem": problem} for row, problem in problems],
                }
            )
        if problems:
            message = f"Row {problems[0][0]}: {problems[0][1]}. A dry run lists every bad row ({len(problems):,})"
            raise Refusal(422, "BAD_ROWS", message, "rows")
        if not amounts:
            raise Refusal(409, "NOTHING_TO_BOOK", "Each row is zero, or is booked already")
        # The same file is the same run, so that a repeated request finds its own approval.
        run_id = f"open_{hashlib.sha256(to_json([reason, amounts])).hexdigest()[:16]}"
        given = reason, call.principal.id, list(amounts), list(amounts.values())
        await self.runs.database.fetch(_CREATE, run_id, *given, timeout_s=WHOLE_RUN_WAIT_S)
        if (await self.runs.get(run_id, "opening_balances")).stage != "ready":
            raise Refusal(409, "RUN_STARTED", f"These balances were approved already, as {run_id}")
        plan = await self.runs.plan(run_id, "opening_balances")
        return await self.approvals.request(call, self._kind, run_id, plan, plan)

    async def get(self, call: Call) -> bytes:
        return to_json(await run_pages.summary(self.runs.database, await self._run(call)))

    async def lines(self, call: Call) -> bytes:
        return await run_pages.lines(self.runs.database, await self._run(call), call)

    async def _run(self, call: Call) -> Run:
        return await self.runs.get(fields.identifier(call.request.match_info["id"], "id"), "opening_balances")

    async def _check(self, rows: list[BalanceRow]) -> tuple[dict[str, int], list[tuple[int, str]]]:
        """The amounts still to book by payee, and each bad row with its reason."""
        found, problems = defaultdict[str, list[tuple[int, int]]](list), []
        for place, row in enumerate(rows, 1):
            try:
                key, paise = self._payee(row), _amount(row)
                found[key].append((row.row or place, paise))
            except Refusal as refusal:
                if refusal.status >= 500:
                    raise
                problems.append((row.row or place, refusal.message))
            if place % _ROWS_BETWEEN_PAUSES == 0:
                await asyncio.sleep(0)
        earlier = await self.runs.database.fetch(_BOOKED, list(found), timeout_s=WHOLE_RUN_WAIT_S)
        booked, amounts = {row["key"]: row["amount_paise"] for row in earlier}, {}
        for key, [(number, paise), *others] in sorted(found.items()):
            if others:
                problems.append((number, f"{key} is also on row {others[0][0]}: keep one"))
                problems += [(other, f"{key} is also on row {number}: keep one") for other, _ in others]
            elif booked.get(key, paise) != paise:
                problems.append((number, f"{key} already opened with {rupees(booked[key])}: use an adjustment"))
            elif paise and key not in booked:
                amounts[key] = paise
        return amounts, sorted(problems)

    def _payee(self, row: BalanceRow) -> str:
        group, _, payee_id = row.id.strip().rpartition("/")
        kinds = {_KINDS.get(word.strip().lower().removesuffix("s")) for word in (group, row.kind) if word.strip()}
        if len(kinds) != 1 or (kind := kinds.pop()) is None:
            raise invalid("kind", "must say restaurant or driver")
        if not self.payees.exists(key := payee_key(kind, fields.identifier(payee_id, "id"))):
            raise invalid("id", f"is not that of a {kind}: there is no {key}")
        return key


def _amount(row: BalanceRow) -> int:
    try:
        paise = paise_of(row.amount)
    except ValueError as complaint:
        raise invalid("amount", str(complaint)) from None
    if paise:
        check_adjustment(paise, "amount")
    return paise
