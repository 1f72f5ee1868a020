"""Asks for the daily run, picks up those that are asked for, and reports on both to Prometheus."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack

import asyncpg
from prometheus_client import Gauge

from splitroute_common import database
from splitroute_common.clock import now_ms
from splitroute_common.database import Database, DatabaseUnavailable
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.logs import log
from splitroute_common.razorpay import client
from splitroute_common.rupees import in_ist
from splitroute_common.settings import DatabaseSettings, load
from splitroute_ledger.reconciliation.catching_up import CatchingUp
from splitroute_ledger.reconciliation.reconciler import Reconciler
from splitroute_ledger.reconciliation.run import Outside
from splitroute_ledger.reconciliation.settings import OptionalRazorpaySettings, ReconciliationSettings

LAST_SUCCESS = Gauge(
    "splitroute_reconciliation_last_success_timestamp_seconds", "When a reconciliation last ran to its end, or 0"
)
OPEN_FINDINGS = Gauge("splitroute_reconciliation_open_findings", "Disagreements that wait for a person", ["kind"])

_LOOK_EVERY_S = 2
_REPORT_EVERY_S = 10
_AWAY = (DatabaseUnavailable, OSError, asyncpg.PostgresError, asyncpg.InterfaceError)

# The daily run, and another an hour after one has failed.
_ASK = """
INSERT INTO reconciliations (day, requested_by)
SELECT day, 'schedule' FROM (
    SELECT $1::date WHERE $1 IS NOT NULL AND NOT EXISTS (SELECT FROM reconciliations WHERE day = $1)
    UNION ALL SELECT NULL FROM (SELECT * FROM reconciliations ORDER BY id DESC LIMIT 1) latest
    WHERE finished_at < to_timestamp($2) - interval '1 hour' AND status = 'failed'
) AS due (day)
WHERE NOT EXISTS (SELECT FROM reconciliations WHERE status = 'requested') LIMIT 1
ON CONFLICT DO NOTHING
"""
_ANY_ASKED = "SELECT FROM reconciliations WHERE status IN ('requested', 'running') LIMIT 1"
_LAST_SUCCESS = "SELECT coalesce(date_part('epoch', max(finished_at)), 0) FROM reconciliations WHERE status = 'done'"
_OPEN = """
SELECT kind, count(*) FROM findings JOIN attention ON attention.id = attention_id
WHERE state = 'open' AND closed_at IS NULL GROUP BY kind
"""


class Schedule:
    def __init__(self, settings: DatabaseSettings, producer: Producer, catching_up: CatchingUp) -> None:
        self._database_settings = settings
        self._producer = producer
        self._catching_up = catching_up
        self._settings = load(ReconciliationSettings)
        keys = load(OptionalRazorpaySettings)
        self._razorpay = keys if keys.razorpay_key_id else None

    async def run(self) -> None:
        if self._razorpay is None:
            log.warning("reconciliation_off", why="RAZORPAY_KEY_ID and RAZORPAY_KEY_SECRET are not set")
        async with AsyncExitStack() as stack:
            pool = await stack.enter_async_context(database.connect(self._database_settings))
            razorpay = await stack.enter_async_context(client.connect(self._razorpay)) if self._razorpay else None
            url = self._database_settings.database_url.get_secret_value()
            reconciler = Reconciler(url, pool, razorpay, self._settings, Outside(self._send, now_ms, asyncio.sleep))
            (await stack.enter_async_context(asyncio.TaskGroup())).create_task(_keep_reporting(pool))
            while True:
                try:
                    if razorpay:
                        await ask_if_due(pool, self._settings, now_ms())
                    may_run = await pool.fetch(_ANY_ASKED) and await self._catching_up.is_done(pool)
                    if may_run and await reconciler.take_next():
                        await report(pool)
                except _AWAY as error:
                    log.warning("database_unavailable", error=type(error).__name__)
                await asyncio.sleep(_LOOK_EVERY_S)

    async def _send(self, records: Sequence[Outgoing]) -> None:
        if records:
            for record in records:
                self._producer.send(record)
            await self._producer.acknowledged()


async def ask_if_due(pool: Database, settings: ReconciliationSettings, at_ms: int) -> None:
    now = in_ist(at_ms)
    await pool.fetch(_ASK, now.date() if now.hour >= settings.reconcile_hour_ist else None, at_ms // 1000)


async def report(pool: Database) -> None:
    [(finished_s,)], counts = await pool.fetch(_LAST_SUCCESS), await pool.fetch(_OPEN)
    LAST_SUCCESS.set(finished_s)
    OPEN_FINDINGS.clear()
    for kind, count in counts:
        OPEN_FINDINGS.labels(kind).set(count)


async def _keep_reporting(pool: Database) -> None:
    while True:
        try:
            await report(pool)
        except _AWAY as error:
            log.warning("database_unavailable", error=type(error).__name__)
        await asyncio.sleep(_REPORT_EVERY_S)
