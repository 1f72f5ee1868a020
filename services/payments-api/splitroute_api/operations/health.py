"""Whether the lanes that move money are keeping up, on request and on a schedule."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import staff
from splitroute_api.bodies.decoding import NO_FIELDS
from splitroute_api.http.answers import timestamp, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.parameters import number
from splitroute_api.http.router import Router
from splitroute_api.live import LiveEditor
from splitroute_api.operations.kinds import KINDS, kind_of
from splitroute_api.operations.lanes import Lanes
from splitroute_api.operations.outbox import Outbox
from splitroute_api.queries import DATABASE_FAILURES
from splitroute_api.refusal import Refusal
from splitroute_common.alerts import to_ledger
from splitroute_common.clock import now_ms
from splitroute_common.database import Database
from splitroute_common.logs import log
from splitroute_schemas.news import Alert
from splitroute_schemas.operations import LanePause

EXAMINED = ("webhooks", "gateway", "refunds")
# What a query string calls each of the thresholds.
PARAMETERS = ("threshold", "failed_threshold", "age_threshold")
THRESHOLD_MAX = 10**9

_FAILURES = [name for name, kind in KINDS.items() if kind.lane in EXAMINED]
_NEW_FAILURES = """
SELECT name, count(*) FROM alerts
WHERE name = ANY($1::text[]) AND at <= $2 AND at > (
    SELECT coalesce(max(at), $2 - interval '5 minutes') FROM health_checks WHERE problems IS NOT NULL
)
GROUP BY name
"""
_STUCK_REFUNDS = """
SELECT count(*) FROM orders
WHERE refund_pending_since IS NOT NULL AND CASE
    WHEN refund_accepted_at IS NULL THEN NOT $1 AND refund_pending_since < now() - interval '30 minutes'
    ELSE refund_accepted_at < now() - interval '48 hours'
END
"""
# A scheduled check has its period's number, which one replica claims. One by hand has a negative number.
_CLAIM = "INSERT INTO health_checks VALUES ($1, now()) ON CONFLICT DO NOTHING RETURNING period"
_RECORD = """
WITH cleared AS (
    UPDATE attention SET closed_at = now()
    WHERE $3::jsonb = '[]' AND closed_at IS NULL AND key = '' AND name = 'health_check_failed'
)
INSERT INTO health_checks VALUES ($1, $2, $3) ON CONFLICT (period) DO UPDATE SET at = $2, problems = $3
"""


class Thresholds(NamedTuple):
    backlog: int = 50
    failures: int = 5
    age_s: int = 300


def problems_in(lanes: list[dict[str, Any]], stuck_refunds: int, limits: Thresholds) -> list[str]:
    problems = []
    for lane in lanes:
        if lane["new_failures"]:
            problems.append(f"{lane['lane']}: {lane['new_failures']} failed since the last check")
        if lane["backlog"] >= limits.backlog:
            problems.append(f"{lane['lane']}: {lane['backlog']} waiting, and the limit is {limits.backlog}")
        if lane["oldest_age_s"] >= limits.age_s:
            problems.append(f"{lane['lane']}: a wait of {lane['oldest_age_s']} s, and the limit is {limits.age_s} s")
    if (failures := sum(lane["failures"] for lane in lanes)) >= limits.failures:
        problems.append(f"{failures} failures are open, and the limit is {limits.failures}")
    if stuck_refunds:
        problems.append(f"refunds: {stuck_refunds} pending for too long")
    return problems


@dataclass(frozen=True)
class Health:
    database: Database
    lanes: Lanes
    live: LiveEditor
    outbox: Outbox
    audit: Audit

    def add_to(self, router: Router) -> None:
        router.add("GET", "/operations/health", self.look, staff("operations:read"))
        router.add("POST", "/operations/health-check", self.check_by_hand, staff("operations:write"))

    async def look(self, call: Call) -> bytes:
        return to_json(await self._examine(_thresholds(call), datetime.now(UTC)))

    async def check_by_hand(self, call: Call) -> bytes:
        await call.body(NO_FIELDS)
        limits = _thresholds(call)
        await self.audit.record(call, "health.check", "health", after=limits._asdict())
        return to_json(await self.check(-now_ms(), limits))

    async def run(self, every_s: int) -> None:
        while True:
            await asyncio.sleep(every_s)
            await self.check_once_in(now_ms() // 1000 // every_s * every_s)

    async def check_once_in(self, period: int) -> None:
        with suppress(*DATABASE_FAILURES):  # then every replica checks, and their alerts are one
            if not await self.database.fetch(_CLAIM, period):
                return
        await self.check(period, Thresholds())

    async def check(self, period: int, limits: Thresholds) -> dict[str, Any]:
        at = datetime.now(UTC)
        report = await self._examine(limits, at)
        if problems := report["problems"]:
            log.critical("health_check_failed", problems=problems)
            message = "; ".join(problems)
            alert = Alert(id=f"health/{period}", name="health_check_failed", key="", at_ms=now_ms(), message=message)
            with suppress(Refusal):  # Kafka is away, which is among the problems
                await self.outbox.send(to_ledger(alert))
        if report["lanes"]:  # otherwise the next check must still count what failed meanwhile
            with suppress(*DATABASE_FAILURES):
                await self.database.fetch(_RECORD, period, at, to_json(problems).decode())
        return report

    async def _examine(self, limits: Thresholds, at: datetime) -> dict[str, Any]:
        try:
            lanes = await self.lanes.measure(*EXAMINED)
            new = await self.database.fetch(_NEW_FAILURES, _FAILURES, at)
            [(stuck,)] = await self.database.fetch(_STUCK_REFUNDS, self.live.get(LanePause(lane="refunds")).paused)
        except Refusal as refusal:
            lanes, stuck, problems = [], None, [refusal.message]
        except DATABASE_FAILURES:
            lanes, stuck, problems = [], None, ["PostgreSQL is not answering"]
        else:
            for lane in lanes:
                lane["new_failures"] = sum(count for name, count in new if kind_of(name).lane == lane["lane"])
            problems = problems_in(lanes, stuck, limits)
        return {
            "healthy": not problems,
            "problems": problems,
            "lanes": lanes,
            "stuck_refunds": stuck,
            "at": timestamp(at),
        }


def _thresholds(call: Call) -> Thresholds:
    named = zip(PARAMETERS, Thresholds(), strict=True)
    return Thresholds(*(number(call.request, name, usual, 1, THRESHOLD_MAX) for name, usual in named))
