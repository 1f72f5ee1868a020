"""A run is one command for each of many payees: a payout, or an opening balance. Its lines are rows in PostgreSQL.

The engine takes each command once for a run, so a line can be sent again by any replica at any time.
"""

import secrets
from datetime import datetime, timedelta
from typing import Literal

import msgspec

from splitroute_api.approvals.store import Approval
from splitroute_api.http.answers import to_json
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database

RunKind = Literal["direct_transfer", "bank_file", "opening_balances"]

LEASE = timedelta(seconds=20)
WHOLE_RUN_WAIT_S = 20

_PLAN = """
SELECT count(*) AS line_count, coalesce(sum(amount_paise), 0)::bigint AS total_paise,
    coalesce(sum(amount_paise) FILTER (WHERE amount_paise < 0), 0)::bigint AS negative_paise,
    encode(sha256(convert_to(concat(string_agg(payee || ' ' || amount_paise, ' ' ORDER BY number)), 'UTF8')), 'hex')
        AS digest
FROM balance_run_lines WHERE run_id = $1 AND stage IN ('planned', 'sent', 'refused')
"""
_START = """
UPDATE balance_runs SET stage = 'sending', requested_by = $2, requested_at = $3, approved_by = $4, passes = 0,
    leased_until = now()
WHERE id = $1 AND stage = 'ready'
"""
_TAKE = """
UPDATE balance_runs SET leased_until = now() + $1, passes = passes + 1 WHERE id = (
    SELECT id FROM balance_runs WHERE stage IN ('checking', 'sending') AND leased_until <= now()
    ORDER BY leased_until LIMIT 1 FOR UPDATE SKIP LOCKED
) RETURNING *
"""
_LEASE = "UPDATE balance_runs SET leased_until = now() + $4 WHERE (id, stage, passes) = ($1, $2, $3) RETURNING id"
_LINES = """
SELECT number, payee, amount_paise, stage, reason FROM balance_run_lines
WHERE run_id = $1 AND stage = $2 AND number > $3 ORDER BY number LIMIT $4
"""
# Every line is there already. An UPDATE would read the whole run for each lot, until the statistics knew of the run.
_SETTLE = """
INSERT INTO balance_run_lines AS line (run_id, number, payee, amount_paise, stage, reason)
SELECT $1, * FROM unnest($3::int[], $4::text[], $5::bigint[], $6::text[], $7::text[])
ON CONFLICT (run_id, number) DO UPDATE
SET amount_paise = excluded.amount_paise, stage = excluded.stage, reason = excluded.reason WHERE line.stage = $2
"""
_FINISH = """
UPDATE balance_runs SET stage = $3 WHERE id = $1 AND stage = $2
    AND NOT EXISTS (SELECT FROM balance_run_lines WHERE run_id = $1 AND stage = $4) RETURNING id
"""
_FORGET = """
DELETE FROM balance_runs run WHERE stage = 'ready' AND created_at < now() - interval '7 days'
    AND NOT EXISTS (SELECT FROM approvals WHERE subject = run.id)
"""
# The stage of the lines that are still to do, and the run's stage once there are none.
_WORK = {"checking": ("unchecked", "ready"), "sending": ("planned", "sent")}


class Run(msgspec.Struct, kw_only=True):
    id: str
    kind: RunKind
    stage: Literal["checking", "ready", "sending", "sent"]
    minimum_paise: int
    reason: str
    created_by: str
    created_at: datetime
    requested_by: str | None
    requested_at: datetime | None
    approved_by: str | None
    passes: int
    downloads: int


class Line(msgspec.Struct):
    number: int
    payee: str
    amount_paise: int
    stage: str
    reason: str


class Plan(msgspec.Struct, kw_only=True):
    """What a second person approves. The digest stands for the lines, however many they are."""

    run_id: str
    kind: RunKind
    line_count: int
    total_paise: int
    negative_paise: int
    digest: str


def new_run_id() -> str:
    return f"run_{secrets.token_hex(5)}"


def reference_of(run_id: str, number: int) -> str:
    """For a bank, which takes only a few letters and digits. The letter keeps a spreadsheet from reading a number."""
    return f"R{run_id.removeprefix('run_').upper()}{number:06}"


class Runs:
    def __init__(self, database: Database) -> None:
        self.database = database

    async def get(self, run_id: str, *kinds: RunKind) -> Run:
        rows = await self.database.fetch("SELECT * FROM balance_runs WHERE id = $1 AND kind = ANY($2)", run_id, kinds)
        if not rows:
            raise Refusal(404, "RUN_NOT_FOUND", "There is no such run")
        return msgspec.convert(dict(rows[0]), Run)

    async def plan(self, run_id: str, kind: RunKind) -> Plan:
        [totals] = await self.database.fetch(_PLAN, run_id, timeout_s=WHOLE_RUN_WAIT_S)
        return Plan(run_id=run_id, kind=kind, **totals)

    async def start(self, approval: Approval, plan: Plan) -> bytes:
        if await self.plan(plan.run_id, plan.kind) != plan:
            raise Refusal(409, "RUN_CHANGED", "The run's lines are no longer those that were approved")
        await self.database.fetch(
            _START, plan.run_id, approval.requested_by, approval.requested_at, approval.decided_by
        )
        return to_json({"run_id": plan.run_id})

    async def take(self) -> Run | None:
        """One that has work to do, and that no replica is working on."""
        rows = await self.database.fetch(_TAKE, LEASE)
        return msgspec.convert(dict(rows[0]), Run) if rows else None

    async def lease(self, run: Run, period: timedelta = LEASE) -> bool:
        """False if another replica has taken the run over."""
        return bool(await self.database.fetch(_LEASE, run.id, run.stage, run.passes, period))

    async def lines_to_do(self, run: Run, after_number: int, limit: int) -> list[Line]:
        return [
            Line(*row) for row in await self.database.fetch(_LINES, run.id, _WORK[run.stage][0], after_number, limit)
        ]

    async def settle(self, run: Run, lines: list[Line]) -> None:
        """The first word on a line stands, so a replica that was overtaken cannot change an approved amount."""
        columns = ([getattr(line, name) for line in lines] for name in Line.__struct_fields__)
        await self.database.fetch(_SETTLE, run.id, _WORK[run.stage][0], *columns)

    async def finish(self, run: Run) -> bool:
        to_do, next_stage = _WORK[run.stage]
        return bool(await self.database.fetch(_FINISH, run.id, run.stage, next_stage, to_do))

    async def forget_unused(self) -> None:
        await self.database.fetch(_FORGET, timeout_s=WHOLE_RUN_WAIT_S)
