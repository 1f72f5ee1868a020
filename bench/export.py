"""Times the journal, the margins and a statement through HTTP, with the CPU and memory that each takes."""

import asyncio
import base64
import os
import secrets
import tempfile
import time
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

import aiohttp
import asyncpg
import click
import psutil
import uvloop
from clones import DRIVERS, FIRST_ORDER, RESTAURANTS

from integration.client import payee_body
from integration.cluster import Cluster, ready
from integration.stored import store_events
from rules.marketplace import Marketplace
from splitroute_cli.children import Child
from splitroute_common.kafka.admin import create_topics
from splitroute_ledger.migrate import migrate
from splitroute_schemas.policy import Rates
from splitroute_stack.servers import servers

_ORDERS_A_DAY = 5000
_LAST_DAY = date(2025, 12, 31)
_RATES = Rates(commission_ppm=200_000, gst_on_fees_ppm=180_000, gst_on_delivery_ppm=180_000, tds_ppm=1000)
_EXPORTS = (
    *(("reports/journal", format) for format in ("csv", "xlsx", "beancount")),
    *((path, format) for path in ("reports/margins", "restaurants/r1/statement") for format in ("csv", "xlsx")),
)
_BACKEND = "SELECT pid FROM pg_stat_activity WHERE application_name = 'splitroute-report'"

# One day's copies of the order o1, of which r1 has one in ten. Only the events that have postings are copied.
_COPY_A_DAY = f"""
CREATE TEMPORARY TABLE copies ON COMMIT DROP AS
SELECT ({FIRST_ORDER} + {{ago}} * {_ORDERS_A_DAY} + n)::text AS key,
    timestamptz '{_LAST_DAY} 00:00+05:30' - {{ago}} * interval '24 h' + n * interval '17 s' AS at,
    'r' || CASE WHEN n % 10 = 0 THEN 1 ELSE n % {RESTAURANTS} + 2 END AS restaurant, 'd' || n % {DRIVERS} + 1 AS driver
FROM generate_series(1, {_ORDERS_A_DAY}) n;
INSERT INTO events
SELECT c.key, sequence, name, c.at, amount_paise, left(reference, -8) || c.key, alert, details, digest
FROM copies c, events m WHERE m.key = 'o1' AND sequence IN (SELECT sequence FROM postings WHERE key = 'o1')
ORDER BY 1, 2;
INSERT INTO postings
SELECT c.key, sequence, line, account, replace(replace(party, '/r1', '/' || restaurant), '/d1', '/' || driver),
    amount_paise, c.at
FROM copies c, postings m WHERE m.key = 'o1' ORDER BY 1, 2, 3;
INSERT INTO orders
SELECT c.key, 'ORD-' || c.key, customer_id, restaurant, driver, order_status, payment_status, payment_method,
    total_paise, c.at, c.at, NULL, c.at, false, false
FROM copies c, orders m WHERE m.key = 'o1'
"""


@click.command(context_settings={"show_default": True})
@click.option("--orders", "sizes", type=click.IntRange(5000, 5_000_000), multiple=True, default=(100_000, 1_000_000))
@click.option("--data", type=click.Path(file_okay=False, path_type=Path), help="Keep the database here, and reuse it.")
@click.option("--only", default="", help="Only the exports whose path or format has this in it, such as csv.")
def main(sizes: Sequence[int], data: Path | None, only: str) -> None:
    """Export each number of orders, rounded down to days of 5,000. The database takes about 6 kB for each."""
    with (
        tempfile.TemporaryDirectory(prefix="splitroute-bench-") as folder,
        servers((data or Path(folder, "servers")).resolve()) as stack,
    ):
        installation = {
            "SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS": stack.bootstrap_servers,
            "SPLITROUTE_TOPIC_PREFIX": f"bench{secrets.token_hex(4)}",
            "SPLITROUTE_PARTITIONS": "1",
            "SPLITROUTE_REPLICATION_FACTOR": "1",
            "SPLITROUTE_DATABASE_URL": stack.database_url,
            "SPLITROUTE_ENCRYPTION_KEYS": base64.b64encode(os.urandom(32)).decode(),
        }
        cluster = Cluster(Path(folder), installation)
        try:
            uvloop.run(_run(cluster, stack.database_url, sorted(size // _ORDERS_A_DAY for size in sizes), only))
        finally:
            cluster.stop()


async def _run(cluster: Cluster, database_url: str, day_counts: Sequence[int], only: str) -> None:
    await create_topics(cluster.settings)
    await migrate(cluster.settings)
    api, engine = cluster.add("payments-api"), cluster.add("split-engine")
    for child in (api, engine):
        child.start()
    for child in (api, engine):
        await ready(child)
    async with cluster.client() as platform:
        await platform.call("PUT", "restaurants/r1", payee_body("restaurants/r1"))
    connection = await asyncpg.connect(database_url)
    headers = {"Authorization": f"Bearer {cluster.env['SPLITROUTE_API_KEY']}"}
    async with aiohttp.ClientSession(f"{api.url}/api/v1/", headers=headers, timeout=aiohttp.ClientTimeout()) as http:
        for days in day_counts:
            began = time.monotonic()
            await _fill(connection, database_url, days)
            click.echo(f"\n{days * _ORDERS_A_DAY:,} orders, stored in {time.monotonic() - began:.0f} s more")
            click.echo(f"{'':36}{'MB':>8}{'wall s':>8}{'API CPU s':>11}{'PG CPU s':>10}{'API MiB':>9}{'PG MiB':>8}")
            period = {"from": str(_LAST_DAY - timedelta(days=days - 1)), "to": str(_LAST_DAY)}
            for path, format in (export for export in _EXPORTS if only in " ".join(export)):
                watch, began = _Watch(api, connection), time.monotonic()
                size_bytes, lines = await watch.during(_download(http, path, period | {"format": format}))
                if format == "csv" and lines <= days * _ORDERS_A_DAY // (10 if "statement" in path else 1):
                    raise click.ClickException(f"{path} has only {lines:,} lines")
                click.echo(f"{f'{path} {format}':36}{size_bytes / 1e6:8.1f}{time.monotonic() - began:8.1f}{watch}")
    await connection.close()


async def _fill(connection: asyncpg.Connection, database_url: str, days: int) -> None:
    if not (stored := await connection.fetchval("SELECT count(*) FROM orders")):
        market = Marketplace()
        market.play("pay accept assign pick_up deliver", rates=_RATES)
        await store_events(database_url, [event for _, event in market.world.ledger.journal])
    await connection.execute("SET jit = off; SET synchronous_commit = off; SET enable_seqscan = off")
    missing = range(stored // _ORDERS_A_DAY, days)
    for ago in missing:
        await connection.execute(_COPY_A_DAY.format(ago=ago))
    if missing:
        await connection.execute("VACUUM ANALYZE")
        await connection.execute("CHECKPOINT")


async def _download(http: aiohttp.ClientSession, path: str, query: dict[str, str]) -> tuple[int, int]:
    size_bytes = lines = 0
    async with http.get(path, params=query, raise_for_status=True) as response:
        async for chunk in response.content.iter_any():
            size_bytes, lines = size_bytes + len(chunk), lines + chunk.count(b"\n")
    return size_bytes, lines


class _Watch:
    """Samples the API, and the PostgreSQL process that serves the report. That one's shared buffers are left out."""

    def __init__(self, api: Child, connection: asyncpg.Connection) -> None:
        self._api, self._connection = psutil.Process(api.pid), connection
        self._api_cpu_before_s = sum(self._api.cpu_times()[:2])
        self._api_bytes = self._backend_bytes = 0
        self._backend_cpu_s = 0.0

    async def during(self, work: Coroutine[None, None, tuple[int, int]]) -> tuple[int, int]:
        task, backend = asyncio.create_task(work), None
        while not (await asyncio.wait([task], timeout=0.05))[0]:
            self._api_bytes = max(self._api_bytes, self._api.memory_info().rss)
            with suppress(psutil.NoSuchProcess):
                if backend is None and (pid := await self._connection.fetchval(_BACKEND)):
                    backend = psutil.Process(pid)
                if backend:
                    memory = backend.memory_info()
                    self._backend_bytes = max(self._backend_bytes, memory.rss - getattr(memory, "shared", 0))
                    self._backend_cpu_s = sum(backend.cpu_times()[:2])
        return task.result()

    def __str__(self) -> str:
        cpu = f"{sum(self._api.cpu_times()[:2]) - self._api_cpu_before_s:11.2f}{self._backend_cpu_s:10.2f}"
        return f"{cpu}{self._api_bytes / 2**20:9.0f}{self._backend_bytes / 2**20:8.0f}"


if __name__ == "__main__":
    main()
