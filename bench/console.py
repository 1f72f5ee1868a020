"""Times search, the order page and the attention queue in the API and as pages, with more and more orders stored."""

import base64
import os
import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import asyncpg
import click
import uvloop
from clones import DISHES, FAILED_EVERY, FIRST_ORDER, RESTAURANTS, Clones, customer_of
from rich import box
from rich.console import Console
from rich.table import Table

from integration.client import Client, order_body
from integration.cluster import Cluster
from integration.staff import staff_token
from integration.visitor import Visitor
from splitroute_common.kafka.admin import create_topics
from splitroute_stack.servers import servers

_PAID, _FAILED, _PHONE, _EMAIL = "model-paid", "model-failed", "9000012345", "customer@example.com"
_WARMUP_ROUNDS = 10
_P95_MS_MAX = 200
_SERVICES = ("payments-api", "split-engine", "transfer-agent", "refund-agent", "ledger")


class Ask(NamedTuple):
    """A search if it has `typed`. `holds` must be in the answer, lest an empty one be timed.

    A `path` under /console is a page, timed from the request to the last byte of HTML, redirects included.
    """

    name: str
    holds: str
    path: str = "operations/search"
    typed: str = ""


@click.command(context_settings={"show_default": True})
@click.option("--orders", "sizes", type=click.IntRange(2000, 5_000_000), multiple=True, default=(10_000, 1_000_000))
@click.option("--rounds", type=click.IntRange(2, 1000), default=40, help="Requests of each kind at each size.")
def main(sizes: Sequence[int], rounds: int) -> None:
    """Time the back office's reads at each number of orders. It needs a temporary folder with 15 kB for each."""
    with tempfile.TemporaryDirectory(prefix="splitroute-bench-") as folder, servers(Path(folder, "servers")) as stack:
        installation = {
            "SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS": stack.bootstrap_servers,
            "SPLITROUTE_TOPIC_PREFIX": "bench",
            "SPLITROUTE_PARTITIONS": "2",
            "SPLITROUTE_REPLICATION_FACTOR": "1",
            "SPLITROUTE_DATABASE_URL": stack.database_url,
            "SPLITROUTE_ENCRYPTION_KEYS": base64.b64encode(os.urandom(32)).decode(),
        }
        cluster = Cluster(Path(folder), installation)
        for service in _SERVICES:
            cluster.add(service)
        cluster.add_console()
        try:
            uvloop.run(_run(cluster, stack.database_url, sorted(sizes), rounds))
        finally:
            cluster.stop()


async def _run(cluster: Cluster, database_url: str, sizes: Sequence[int], rounds: int) -> None:
    await create_topics(cluster.settings)
    await cluster.start()
    connection, console = await asyncpg.connect(database_url), Console(highlight=False, width=120)
    results: dict[str, list[str]] = defaultdict(list)
    slow: list[str] = []
    async with cluster.client() as platform:
        staff, clones = await cluster.staff(platform, "support"), Clones(connection, _PAID, _FAILED)
        await _play_models(platform, staff)
        await clones.prepare()
        reader = Visitor(platform.http, cluster.replicas["console"][0].url, await staff_token(cluster.env, "support"))
        for size in sizes:
            began = time.monotonic()
            await clones.fill_to(size)
            stored = await connection.fetchval("SELECT pg_size_pretty(pg_database_size(current_database()))")
            console.print(f"{size:,} orders stored in {time.monotonic() - began:.0f} s more: {stored}.")
            for name, times_ms in (await _measure(staff, reader, connection, size, rounds)).items():
                p95_ms = statistics.quantiles(times_ms, n=20, method="inclusive")[-1]
                slow += [f"{name} at {size:,}"] if p95_ms > _P95_MS_MAX else []
                results[name].append(f"{statistics.median(times_ms):.1f} / {p95_ms:.1f}")
    await connection.close()
    table = Table("Median / p95, ms", *(f"{size:,} orders" for size in sizes), box=box.SIMPLE)
    for name, cells in results.items():
        table.add_row(name, *cells)
    console.print(table)
    if slow:
        raise click.ClickException(f"over {_P95_MS_MAX} ms: {', '.join(slow)}")


async def _play_models(platform: Client, staff: Client) -> None:
    for payee in ("restaurants/r1", "drivers/d1"):
        await platform.onboard(payee)
    for key in (_PAID, _FAILED):
        await platform.call("PUT", f"orders/{key}", order_body() | {"customer": {"phone": _PHONE, "email": _EMAIL}})
        checkout = await platform.call("POST", "payment/create-order", {"order_id": key})
        await platform.pay(checkout["razorpay_order_id"])
    await platform.deliver(_PAID)
    await platform.simulator("POST", "faults", {"route": "POST /v1/payments/{id}/refund", "kind": "refuse"})
    await platform.call("POST", f"orders/{_FAILED}/cancel", {"by": "admin", "reason": "A model"})
    await staff.get(f"operations/orders/{_FAILED}", lambda page: page["attention"])


async def _measure(
    staff: Client, reader: Visitor, connection: asyncpg.Connection, size: int, rounds: int
) -> dict[str, list[float]]:
    times_ms: dict[str, list[float]] = defaultdict(list)
    dice = random.Random(size)
    for round_number in range(-_WARMUP_ROUNDS, rounds):
        any_order, new_order = [await _sample(connection, dice.randrange(1, limit)) for limit in (size, 1900)]
        pages = _pages(*[await _sample(connection, dice.randrange(1, size)) for _ in range(2)])
        for ask in (*_asks(any_order, new_order, dice.randint(2, RESTAURANTS)), *pages):
            began = time.perf_counter()
            answer = await _answer(staff, reader, ask)
            if round_number >= 0:
                times_ms[ask.name].append(1000 * (time.perf_counter() - began))
            if ask.holds not in str(answer):
                raise click.ClickException(f"{ask.name}: the answer lacks {ask.holds}")
    return times_ms


async def _answer(staff: Client, reader: Visitor, ask: Ask) -> object:
    method, body = ("POST", {"q": ask.typed}) if ask.typed else ("GET", None)
    if not ask.path.startswith("/console"):
        return await staff.call(method, ask.path, body)
    form = body and body | {"csrf": reader.csrf}
    async with staff.http.request(method, reader.origin + ask.path, data=form, cookies=reader.cookies) as response:
        response.raise_for_status()
        return await response.text()


async def _sample(connection: asyncpg.Connection, number: int) -> dict[str, Any]:
    """Reads none of the order's rows, which would then be cached."""
    number += number % FAILED_EVERY == 0
    key = str(FIRST_ORDER + number)
    payment = "SELECT own_id(gateway_id, $1) FROM models.gateway_ids WHERE key = $2 AND gateway_id ^@ 'pay_'"
    return {"key": key, "customer": customer_of(number), "payment": await connection.fetchval(payment, key, _PAID)}


def _asks(order: dict[str, Any], new_order: dict[str, Any], restaurant: int) -> Iterator[Ask]:
    key, payment = order["key"], order["payment"]
    yield Ask("Order page, settled", "transfer_released", f"operations/orders/{key}")
    yield Ask("Order page, with previews", "retry_refund", f"operations/orders/{_FAILED}")
    yield Ask("Queue", "refund_failed", "operations/attention?limit=50")
    yield Ask("Search: order number", key, typed=f" ord-{key}")
    yield Ask("Search: customer id", key, typed=order["customer"])
    yield Ask("Search: phone", _PAID, typed=f"+91 {_PHONE}")
    yield Ask("Search: email", _PAID, typed=_EMAIL)
    yield Ask("Search: payee's name", f"restaurants/r{restaurant}", typed=f"{DISHES[restaurant % 4]} {restaurant}")
    yield Ask("Search: Razorpay id", key, typed=payment.upper())
    yield Ask("Search: its start", key, typed=payment[:11])
    yield Ask("Search: its end", key, typed=payment[-7:])
    yield Ask("Search: its middle, new order", new_order["key"], typed=new_order["payment"][6:15])
    yield Ask("Search: two common characters", "'more': True", typed="10")
    yield Ask("Search: no match", "'orders': []", typed="nothing-like-this")
    yield Ask("Payees", "badge", "operations/payees?limit=50")
    yield Ask("Overview", "captured_paise", "operations/overview")


def _pages(order: dict[str, Any], sought: dict[str, Any]) -> Iterator[Ask]:
    """Each has an order of its own, which no earlier request has brought into the cache."""
    yield Ask("Console: order page, settled", "was released", f"/console/orders/{order['key']}")
    yield Ask("Console: order page, with actions", "Retry the refund", f"/console/orders/{_FAILED}")
    yield Ask("Console: queue", "Assign", "/console/attention")
    found = f"/console/orders/{sought['key']}#timeline"
    yield Ask("Console: search, to the order page", found, "/console/search", f" {sought['payment']} ")
    yield Ask("Console: search, to a list", "The best 20", "/console/search", "10")
    yield Ask("Console: payees", "Active", "/console/payees")
    yield Ask("Console: overview", "Captured", "/console/")


if __name__ == "__main__":
    main()
