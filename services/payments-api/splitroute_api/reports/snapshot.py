"""Reads the books as they stood at one moment, on a connection that no order needs."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import date

import asyncpg
from pydantic import Field

from splitroute_api.refusal import Refusal
from splitroute_api.reports.report import Batches, Period, Report
from splitroute_common.admission import Room, Stay
from splitroute_common.database import AWAY, DatabaseUnavailable
from splitroute_common.settings import DatabaseSettings

# Few enough to be written out in a millisecond or two, which is as long as another request waits.
BATCH_ROWS = 500

_TURN_WAIT_S = 3
_WAITING_MOST, _WAITING_LEAST = 1024, 16
_CONNECT_TIMEOUT_S = 5
# A phone's slow download must not keep its turn for long.
_PERSONS_TIMEOUT_S = 120
# Plans must not go by the days asked for: the statistics lack the newest, which would be taken for empty.
# The connection check stops a long sort once nobody is waiting for it.
_PLANS = """
SET LOCAL plan_cache_mode = force_generic_plan;
SET LOCAL jit = off;
SET LOCAL enable_seqscan = off;
SET LOCAL max_parallel_workers_per_gather = 0;
SET LOCAL work_mem = '8MB';
SET LOCAL client_connection_check_interval = '2s';
SET LOCAL idle_in_transaction_session_timeout = '2min'
"""


class ReportSettings(DatabaseSettings):
    reports_at_once: int = Field(2, ge=1, le=32)
    report_timeout_s: int = Field(3600, ge=1)


class Snapshot:
    def __init__(self, connection: asyncpg.Connection, closed_through: date | None) -> None:
        self._connection = connection
        self.closed_through = closed_through

    def rows(
        self,
        report: Report,
        period: Period,
        arguments: Sequence[object] = (),
        after: Sequence[object] = (),
        limit: int | None = None,
    ) -> Batches:
        batches = self.batches(*report.statement(period, arguments, after, limit))
        return report.regroup(batches) if report.regroup else batches

    async def batches(self, statement: str, values: Sequence[object]) -> Batches:
        cursor = await self._connection.cursor(statement, *values)
        while rows := await cursor.fetch(BATCH_ROWS):
            yield rows  # type: ignore[misc]  # a record is a sequence in all but name


class Snapshots:
    """Vendors and drivers take turns of their own, so that they cannot keep finance waiting."""

    def __init__(self, settings: ReportSettings) -> None:
        self._settings = settings
        self._turns = {is_person: asyncio.Semaphore(settings.reports_at_once) for is_person in (False, True)}
        self._waiting = {is_person: Room("reports", _WAITING_MOST, _WAITING_LEAST) for is_person in (False, True)}

    @asynccontextmanager
    async def open(self, *, is_person: bool) -> AsyncIterator[Snapshot]:
        async with AsyncExitStack() as cleanup:
            waiting = Stay(self._waiting[is_person])
            try:
                await asyncio.wait_for(self._turns[is_person].acquire(), _TURN_WAIT_S)
            except TimeoutError:
                raise Refusal(503, "REPORTS_BUSY", "Too many reports are running: repeat the request") from None
            finally:
                waiting.end()
            cleanup.callback(self._turns[is_person].release)
            limit = asyncio.timeout(_PERSONS_TIMEOUT_S if is_person else self._settings.report_timeout_s)
            try:
                async with limit:
                    url = self._settings.database_url.get_secret_value()
                    session = {"application_name": "splitroute-report"}
                    connection = await asyncpg.connect(url, timeout=_CONNECT_TIMEOUT_S, server_settings=session)
                    cleanup.callback(connection.terminate)
                    await connection.transaction(isolation="repeatable_read", readonly=True).start()
                    await connection.execute(_PLANS)
                    yield Snapshot(connection, await connection.fetchval("SELECT max(through) FROM closed_periods"))
                    await connection.close()
            except AWAY as error:
                if limit.expired():
                    raise Refusal(422, "REPORT_TOO_LONG", "The report took too long: ask for fewer days") from None
                raise DatabaseUnavailable(f"PostgreSQL is not answering ({type(error).__name__})") from error
