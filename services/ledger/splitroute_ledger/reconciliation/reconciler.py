"""Carries out the runs that are asked for, one at a time across all replicas."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import asyncpg
import msgspec

from splitroute_common.alerts import to_ledger
from splitroute_common.database import Database, DatabaseUnavailable
from splitroute_common.logs import log
from splitroute_common.razorpay.client import Razorpay
from splitroute_common.razorpay.errors import RazorpayError
from splitroute_common.razorpay.text import safe_text
from splitroute_ledger.reconciliation import (
    balance,
    bank,
    entities,
    findings,
    ours,
    own_settlements,
    recipients,
    report,
    reversals,
    theirs,
)
from splitroute_ledger.reconciliation.gateway import DAY_S, Gateway
from splitroute_ledger.reconciliation.run import HORIZON_S, Outside, Run
from splitroute_ledger.reconciliation.settings import ReconciliationSettings
from splitroute_schemas.news import Alert

FAILED = "reconciliation_failed"
ATTEMPTS_MAX = 3

_NO_KEYS = "the ledger has no Razorpay keys: give it RAZORPAY_KEY_ID and RAZORPAY_KEY_SECRET"
_CLOCK_SKEW_S = 300
_STATEMENT_TIMEOUT_S = 3600
_SESSION = {
    "application_name": "splitroute-reconciliation",
    "work_mem": "12MB",
    "temp_buffers": "16MB",
    "maintenance_work_mem": "32MB",
    "jit": "off",
    "cursor_tuple_fraction": "1",
    "plan_cache_mode": "force_custom_plan",
    # One core is all that a run takes from the database.
    "max_parallel_workers_per_gather": "0",
    # A replica that has vanished must not keep the turn.
    "tcp_keepalives_idle": "60",
}
# The turn and the working tables belong to the session, so a replica that has lost one has lost the other.
_TAKE_TURN = "SELECT pg_try_advisory_lock(hashtext('splitroute reconciliation'))"
# With the turn in hand, a run that says that it is running was cut short.
_BEGIN = """
UPDATE reconciliations SET status = 'running', attempts = attempts + 1, started_at = to_timestamp($1)
WHERE id = (SELECT min(id) FROM reconciliations WHERE status IN ('requested', 'running'))
RETURNING id, attempts, date_part('epoch', since)::bigint,
    (SELECT date_part('epoch', max(started_at))::bigint FROM reconciliations WHERE status = 'done'),
    (SELECT date_part('epoch', min(day)::timestamp AT TIME ZONE INTERVAL '+05:30')::bigint FROM daily_events)
"""
_PROGRESS = "UPDATE reconciliations SET step = $2, counts = $3 WHERE id = $1 AND status = 'running'"
_COUNT = """
SELECT CASE WHEN key IS NULL THEN 'foreign' ELSE type || 's' END, count(*) FROM theirs GROUP BY 1
UNION ALL SELECT CASE recipient WHEN '' THEN 'settlements' ELSE 'recipient_settlements' END, count(*)
    FROM their_settlements GROUP BY 1
UNION ALL SELECT 'report_rows', count(*) FROM report
"""
_DONE = """
UPDATE reconciliations SET status = 'done', finished_at = to_timestamp($2), covers_from = to_timestamp($3), step = NULL,
    counts = $4, balance = $5
WHERE id = $1
"""
_FAIL = "UPDATE reconciliations SET status = 'failed', finished_at = to_timestamp($2), error = $3 WHERE id = $1"
_IS_QUEUED = "SELECT EXISTS (SELECT FROM attention WHERE key = '' AND name = $1 AND closed_at IS NULL)"
_CLOSE = "UPDATE attention SET closed_at = now() WHERE key = '' AND name = $1 AND closed_at IS NULL"


@dataclass(frozen=True)
class Reconciler:
    database_url: str
    database: Database
    razorpay: Razorpay | None
    settings: ReconciliationSettings
    outside: Outside

    async def take_next(self) -> int | None:
        """Returns the run that it ended. If PostgreSQL goes away, that run is left to be begun again."""
        async with self._session() as db:
            if not await db.fetchval(_TAKE_TURN) or not (begun := await db.fetchrow(_BEGIN, self._now_s())):
                return None
            run_id, attempts, *times_s = begun
            if self.razorpay is None:
                await db.execute(_FAIL, run_id, self._now_s(), _NO_KEYS)
            elif attempts > ATTEMPTS_MAX:
                await self._fail(db, run_id, f"it was cut short {ATTEMPTS_MAX} times")
            else:
                try:
                    await self._carry_out(self._plan(db, self.razorpay, run_id, *times_s), is_empty=not times_s[-1])
                except Exception as error:
                    if db.is_closed():
                        raise
                    await self._fail(db, run_id, _reason(error))
            return int(run_id)

    def _plan(self, db: asyncpg.Connection, razorpay: Razorpay, run_id: int, *times_s: int | None) -> Run:
        since_s, last_run_s, first_day_s = times_s
        now_s, settings = self._now_s(), self.settings
        origin_s = first_day_s or now_s
        usual_s = last_run_s - settings.reconcile_days * DAY_S if last_run_s else now_s - HORIZON_S
        from_s = max(origin_s, min(usual_s, since_s if since_s is not None else usual_s))
        gateway = Gateway(razorpay, settings.reconcile_calls_per_second, self.outside.sleep)
        return Run(run_id, db, gateway, self.outside, settings, origin_s, from_s, now_s + _CLOCK_SKEW_S)

    async def _carry_out(self, run: Run, *, is_empty: bool) -> None:
        await run.db.execute(theirs.TABLES + ours.TABLES + report.TABLES + findings.TABLES)
        progress = asyncio.create_task(self._show_progress(run))
        try:
            for step in () if is_empty else _STEPS:
                await step(run)
        finally:
            progress.cancel()
        await findings.record(run)
        await run.count(_COUNT)
        if count := run.counts["new"]:
            message = f"Reconciliation {run.id} found new disagreements: {count:,}. Each has an item in the queue."
            await self._alert(run.id, findings.ALERT, message)
        estimate = await balance.estimate(run)
        if not estimate.shortfall_paise:
            await run.db.execute(_CLOSE, balance.ALERT)
        elif not await run.db.fetchval(_IS_QUEUED, balance.ALERT):
            await self._alert(run.id, balance.ALERT, estimate.warning())
        shown = _json(estimate._asdict() | {"shortfall_paise": estimate.shortfall_paise})
        await run.db.execute(_CLOSE, FAILED)
        await run.db.execute(_DONE, run.id, self._now_s(), run.from_s, _counts(run), shown)
        log.info("reconciled", run=run.id, **run.counts)

    async def _show_progress(self, run: Run) -> None:
        while True:
            await asyncio.sleep(1)
            with suppress(DatabaseUnavailable):
                await self.database.fetch(_PROGRESS, run.id, run.step, _counts(run))

    async def _fail(self, db: asyncpg.Connection, run_id: int, reason: str) -> None:
        if not await db.fetchval(_IS_QUEUED, FAILED):
            await self._alert(run_id, FAILED, f"Reconciliation {run_id} failed, and is tried again hourly: {reason}")
        await db.execute(_FAIL, run_id, self._now_s(), reason)
        log.warning("reconciliation_failed", run=run_id, error=reason)

    async def _alert(self, run_id: int, name: str, message: str) -> None:
        alert = Alert(id=f"{name}/{run_id}", name=name, key="", at_ms=self.outside.now_ms(), message=message)
        await self.outside.send([to_ledger(alert)])

    def _now_s(self) -> int:
        return self.outside.now_ms() // 1000

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[asyncpg.Connection]:
        db = await asyncpg.connect(
            self.database_url, timeout=5, command_timeout=_STATEMENT_TIMEOUT_S, server_settings=_SESSION
        )
        try:
            yield db
            await db.execute("SELECT pg_advisory_unlock_all()")  # the server would do so only once it has tidied up
        finally:
            db.terminate()


_STEPS = (
    theirs.list_everything,
    report.read,
    reversals.trace,
    report.sort_out,
    ours.load,
    entities.compare,
    recipients.read_settlements,
    bank.keep_settlements,
    recipients.check,
    own_settlements.check_and_book,
    bank.check,
)


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, RazorpayError):
        return safe_text(str(error))
    log.error("reconciliation_crashed", exc_info=error)
    return f"it ended with {type(error).__name__}, which the ledger's log shows"


def _counts(run: Run) -> str:
    return _json(dict(run.counts) | {"calls": run.gateway.calls})


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
