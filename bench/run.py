"""Plays orders through `splitroute dev` and its simulator, and prints what they cost."""

import asyncio
import base64
import os
import secrets
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import aiohttp
import click
import uvloop
from cpu import cpu_seconds, simulator_url
from direct_platform import DirectPlatform
from latency import Latencies
from rich import box
from rich.console import Console
from rich.table import Table
from webhook_sink import WebhookSink

from splitroute_cli.demo.platform import DemoFailed, Platform
from splitroute_cli.demo.shift import DRIVERS, RESTAURANTS, Plan, plan_orders, play
from splitroute_stack.errors import StackError
from splitroute_stack.ports import free_port
from splitroute_stack.process import Process

_UNLOADED_ORDERS = 20
_TRIAL_BALANCES = 5
_START_TIMEOUT_S = 900  # the first start downloads Kafka


@click.command(context_settings={"show_default": True})
@click.option("--orders", type=click.IntRange(1, 200_000), default=3000, help="Orders that are measured.")
@click.option("--warmup", type=click.IntRange(0, 200_000), default=1500, help="Orders played first, to warm the JVM.")
@click.option("--concurrency", type=click.IntRange(1, 4096), default=256, help="Orders in flight.")
@click.option("--notify", is_flag=True, help="Also deliver a signed webhook for every event, to a local sink.")
def main(orders: int, warmup: int, concurrency: int, notify: bool) -> None:
    """Measure CPU per order, orders a second and latency. The driver and the simulator share this machine."""
    try:
        uvloop.run(_run(orders, warmup, concurrency, notify))
    except (DemoFailed, StackError) as failure:
        raise click.ClickException(str(failure)) from failure


async def _run(orders: int, warmup: int, concurrency: int, notify: bool) -> None:
    async with AsyncExitStack() as cleanup:
        sink = await cleanup.enter_async_context(WebhookSink()) if notify else None
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="splitroute-bench-")))
        port, api_key = free_port(), secrets.token_hex(16)
        argv = [sys.executable, "-m", "splitroute_cli", "dev", "--port", str(port), "--data", str(folder / "data")]
        dev = Process("splitroute dev", argv, log=folder / "dev.log", env=_environment(api_key, sink))
        dev.start()
        cleanup.push_async_callback(asyncio.to_thread, dev.stop, 120)
        dev.wait_for_log("is ready at", _START_TIMEOUT_S)

        latencies = Latencies()
        api = aiohttp.ClientSession(
            f"http://127.0.0.1:{port}", connector=aiohttp.TCPConnector(limit=0), trace_configs=[latencies.trace()]
        )
        await cleanup.enter_async_context(api)
        simulator = await cleanup.enter_async_context(aiohttp.ClientSession(simulator_url(dev.pid)))
        platform = DirectPlatform(api, simulator, api_key)
        await asyncio.gather(
            *(platform.onboard(f"restaurants/{r}", name) for r, name in RESTAURANTS.items()),
            *(platform.onboard(f"drivers/{d}", name) for d, name in DRIVERS.items()),
        )

        async def play_all(plans: Sequence[Plan], at_once: int) -> dict[str, list[float]]:
            latencies.take()
            events = await _play_all(platform, plans, at_once)
            if sink:
                await sink.wait_for(events)
            return latencies.take()

        plans = plan_orders(warmup + orders + _UNLOADED_ORDERS)
        await play_all(plans[:warmup], concurrency)
        cpu_before, started_at = cpu_seconds(dev.pid), time.monotonic()
        loaded = await play_all(plans[warmup : warmup + orders], concurrency)
        elapsed_s = time.monotonic() - started_at
        cpu = {name: seconds - cpu_before.get(name, 0) for name, seconds in cpu_seconds(dev.pid).items()}
        unloaded = await play_all(plans[warmup + orders :], 1)
        for _ in range(_TRIAL_BALANCES):
            await platform.call("GET", "books/trial-balance")
        [trial_balances] = latencies.take().values()

    console = Console(highlight=False)
    console.print(f"{orders} orders, {concurrency} at once: {orders / elapsed_s:.1f} orders a second.")
    if sink:
        console.print(f"{sink.count} signed webhooks were delivered in all.")
    console.print(_cpu_table(cpu, orders), _latency_table({f"{concurrency} at once": loaded, "one at once": unloaded}))
    console.print(f"Trial balance over {len(plans)} orders: {1000 * statistics.median(trial_balances):.0f} ms.")


def _environment(api_key: str, sink: WebhookSink | None) -> dict[str, str]:
    """Without the caller's own settings, which could name a real gateway, broker or platform."""
    ours = ("SPLITROUTE_", "RAZORPAY_")
    env = {name: v for name, v in os.environ.items() if not name.startswith(ours) or name == "SPLITROUTE_CACHE_DIR"}
    env["SPLITROUTE_API_KEY"] = api_key
    if sink:
        env["SPLITROUTE_WEBHOOK_URL"] = sink.url
        env["SPLITROUTE_WEBHOOK_SECRET"] = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    return env


async def _play_all(platform: Platform, plans: Sequence[Plan], at_once: int) -> dict[str, int]:
    """Returns the number of events of each order."""
    waiting, events = iter(plans), {}

    async def play_in_turn() -> None:
        for plan in waiting:
            events[plan.id] = (await play(platform, plan))["sequence"]

    await asyncio.gather(*(play_in_turn() for _ in range(at_once)))
    return events


def _cpu_table(cpu_s: dict[str, float], orders: int) -> Table:
    table = _table("Process", "CPU ms an order")
    for name, seconds in [*sorted(cpu_s.items(), key=lambda item: -item[1]), ("Total", sum(cpu_s.values()))]:
        table.add_row(name, f"{1000 * seconds / orders:.2f}")
    return table


def _latency_table(phases: dict[str, dict[str, list[float]]]) -> Table:
    table = _table("Latency", "Orders", "Requests", "Median ms", "99% ms")
    for phase, kinds in phases.items():
        for kind, seconds in sorted(kinds.items()):
            median, tail = statistics.median(seconds), sorted(seconds)[len(seconds) * 99 // 100]
            table.add_row(kind, phase, str(len(seconds)), f"{1000 * median:.1f}", f"{1000 * tail:.1f}")
    return table


def _table(first: str, *others: str) -> Table:
    table = Table(first, box=box.SIMPLE_HEAD)
    for heading in others:
        table.add_column(heading, justify="right")
    return table


if __name__ == "__main__":
    main()
