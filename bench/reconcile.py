"""Times one reconciliation of every order in the books, and checks that it finds what was planted and nothing else."""

import asyncio
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import asyncpg
import click
import psutil
import structlog
import uvloop
from cloned_gateway import ORDERS_SETTLED_TOGETHER, ClonedGateway, Json
from clones import FAILED_EVERY, FIRST_ORDER, fill_bare
from rich import box
from rich.console import Console
from rich.table import Table

from reconciliation.books import books_of
from rules.marketplace import Marketplace
from splitroute_common.rupees import in_ist
from splitroute_stack.postgres import LocalPostgres

_BACKEND = "SELECT pid FROM pg_stat_activity WHERE application_name = 'splitroute-reconciliation'"
_STEP = "SELECT step FROM reconciliations WHERE status = 'running'"


@click.command(context_settings={"show_default": True})
@click.option("--orders", "sizes", type=click.IntRange(1000, 1_000_000), multiple=True, default=(100_000, 1_000_000))
@click.option("--steps", is_flag=True, help="Also show how long each step took.")
def main(sizes: Sequence[int], steps: bool) -> None:
    """Reconcile each number of orders in a database of its own. It needs a temporary folder with 9 kB for each."""
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("critical"))
    results: dict[str, list[str]] = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="splitroute-bench-") as folder:
        postgres = LocalPostgres(Path(folder, "postgres"))
        try:
            postgres.launch()
            postgres.wait_until_ready()
            for place, orders in enumerate(sizes):
                for name, value in uvloop.run(_measure(postgres.url, f"bench{place}", orders, steps=steps)).items():
                    results[name].append(value)
        finally:
            postgres.stop()
    table = Table("", *(f"{orders:,} orders" for orders in sizes), box=box.SIMPLE)
    for name, cells in results.items():
        table.add_row(name, *cells)
    Console(highlight=False, width=120).print(table)


async def _measure(server_url: str, name: str, orders: int, *, steps: bool) -> dict[str, str]:
    server = await asyncpg.connect(server_url)
    await server.execute(f"CREATE DATABASE {name}")
    url, market = urlsplit(server_url)._replace(path=f"/{name}").geturl(), Marketplace()  # type: ignore[no-untyped-call]
    keys, usual, rare = _play_models(market)
    gateway = ClonedGateway(orders, int(market.clock.now_s), usual, rare)
    planted = set(_plant(gateway, orders, usual, rare))
    async with books_of(market.world, url) as books:
        await books.wait(3600)
        began, connection = time.monotonic(), await asyncpg.connect(url)
        await fill_bare(connection, orders, *keys)
        filled_s, books.tamper, watch = time.monotonic() - began, gateway.answer, _Watch(connection)
        began, cpu_before_s, watching = time.monotonic(), time.process_time(), asyncio.create_task(watch.run())
        found = await books.reconcile()
        took_s, cpu_s = time.monotonic() - began, time.process_time() - cpu_before_s
        watching.cancel()
        await asyncio.wait([watching])
        if (outcome := {(each["kind"], each["entity_id"]) for each in found if each["state"] == "open"}) != planted:
            raise click.ClickException(f"missed {planted - outcome}, and wrongly found {list(outcome - planted)[:10]}")
        if len(found) != len(planted):
            raise click.ClickException(f"{len(found) - len(planted)} findings are neither planted nor open")
        [(calls, settled)] = await books.rows(
            "SELECT (counts->'calls')::int, (SELECT count(*) FROM transfer_settlements) FROM reconciliations"
        )
        if settled != 2 * (orders - orders // FAILED_EVERY):
            raise click.ClickException(f"only {settled:,} transfers have a UTR")
        connection.terminate()
    await server.execute(f"DROP DATABASE {name} WITH (FORCE)")
    await server.close()
    if steps:
        click.echo("\n".join(f"{orders:,}: {step}, {seconds:.0f} s" for step, seconds in watch.steps_s.items()))
    return {
        "Filling the database": f"{filled_s:.1f} s",
        "Reconciling": f"{took_s:.1f} s",
        "CPU of the reconciler": f"{cpu_s - gateway.cpu_s:.1f} s",
        "CPU of its PostgreSQL session": f"{watch.backend_cpu_s:.1f} s",
        "CPU of the synthetic gateway": f"{gateway.cpu_s:.1f} s",
        "Peak memory of this process": f"{watch.own_bytes / 2**20:.0f} MiB",
        "Peak private memory of that session": f"{watch.backend_bytes / 2**20:.0f} MiB",
        "Calls to the gateway": f"{calls:,}",
        "Planted, and found": str(len(planted)),
    }


def _play_models(market: Any) -> tuple[list[str], dict[str, list[Json]], dict[str, list[Json]]]:
    """A delivered order and a canceled one, each with all that the simulator lists for it once it is settled."""
    keys, models, by_hand = [], [], market.gateway.by_hand
    orders = [market.play(steps) for steps in ("pay accept assign pick_up deliver", "pay cancel")]
    market.wait(seconds=10)
    market.gateway.do("settle")
    market.wait(seconds=10)
    today = in_ist(market.clock.now_ms)
    rows = by_hand("GET", f"/v1/settlements/recon/combined?year={today.year}&month={today.month}&count=100")["items"]
    for order in orders:
        seen = {event.reference for event in order.events()}
        model = {
            name: [each for each in by_hand("GET", f"/v1/{name}{query}")["items"] if each["id"] in seen]
            for name, query in (("payments", ""), ("transfers", "?expand[]=recipient_settlement"), ("refunds", ""))
        }
        reversals = (by_hand("GET", f"/v1/transfers/{each['id']}/reversals")["items"] for each in model["transfers"])
        model |= {"reversals": [each for some in reversals for each in some], "disputes": []}
        seen |= {each["id"] for each in model["reversals"]}
        models.append(model | {"rows": [row for row in rows if row["entity_id"] in seen]})
        keys.append(order.key)
    return keys, models[0], models[1]


def _plant(
    gateway: ClonedGateway, orders: int, usual: dict[str, list[Json]], rare: dict[str, list[Json]]
) -> Iterator[tuple[str, str]]:
    def edit(number: int, entity: Json, change: tuple[str, str] | None) -> str:
        field = next(iter(entity))
        entity_id = f"{entity[field][:-8]}{FIRST_ORDER + number}"
        gateway.edits[number][f'{{"{field}":"{entity_id}"'] = change
        return entity_id

    [payment], [transfer, _], [refund], oldest = usual["payments"], usual["transfers"], rare["refunds"], orders - 1
    oldest -= oldest % FAILED_EVERY == 0
    yield "payment_amount", edit(1, payment, ('"amount":', '"amount":1'))
    yield "payment_fee", edit(oldest, payment, ('"fee":', '"fee":1'))
    yield "payment_missing_at_gateway", edit(333, payment, None)
    yield "transfer_hold", edit(777, transfer, ('"on_hold":false', '"on_hold":true'))
    yield "refund_amount", edit(FAILED_EVERY, refund, ('"amount":', '"amount":1'))
    yield "row_amount", edit(oldest - 7, usual["rows"][0], ('"credit":', '"credit":1'))
    yield "settlement_total", f"setl_Ours00{(oldest - 8) // ORDERS_SETTLED_TOGETHER:08}"


class _Watch:
    """Samples this process, and the PostgreSQL process that serves the run."""

    def __init__(self, connection: asyncpg.Connection) -> None:
        self._connection = connection
        self.own_bytes = self.backend_bytes = 0
        self.backend_cpu_s = 0.0
        self.steps_s: defaultdict[str, float] = defaultdict(float)

    async def run(self) -> None:
        own, backend, at = psutil.Process(), None, time.monotonic()
        while True:
            self.own_bytes = max(self.own_bytes, own.memory_info().rss)
            with suppress(psutil.NoSuchProcess):
                if backend is None and (pid := await self._connection.fetchval(_BACKEND)):
                    backend = psutil.Process(pid)
                if backend:
                    memory = backend.memory_info()
                    self.backend_bytes = max(self.backend_bytes, memory.rss - getattr(memory, "shared", 0))
                    self.backend_cpu_s = sum(backend.cpu_times()[:2])
            await asyncio.sleep(0.1)
            self.steps_s[await self._connection.fetchval(_STEP) or "other"] += time.monotonic() - at
            at = time.monotonic()


if __name__ == "__main__":
    main()
