"""Plays orders through `splitroute dev` and its simulator, and prints what they cost."""

import asyncio
import base64
import secrets
import statistics
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import aiohttp
import click
from cpu import cpu_seconds, python_share, settled
from dev_stack import dev_stack, require, run_benchmark
from direct_platform import DirectPlatform
from figures import console, median_and_tail_ms, table
from latency import Latencies
from memory import peak_megabytes
from rich.table import Table
from webhook_sink import WebhookSink

from splitroute_cli.demo.platform import Platform
from splitroute_cli.demo.shift import DRIVERS, RESTAURANTS, Plan, plan_orders, play

_UNLOADED_ORDERS = 20
_TRIAL_BALANCES = 5
_IDLE_S = 10
# Few enough that each is accepted long before it would be canceled as unanswered.
_OPENED_TOGETHER = 2000
_COUNT = click.IntRange(0, 200_000)


class Phase(NamedTuple):
    orders_per_s: float
    cpu_ms_per_order: dict[str, float]
    driver_ms_per_order: float
    peak_mb: dict[str, float]
    latencies: dict[str, list[float]]


@dataclass
class Player:
    pid: int
    platform: Platform
    plans: Iterator[Plan]
    latencies: Latencies
    sink: WebhookSink | None

    async def close(self, orders: int, at_once: int) -> Phase:
        """CPU counts until the services are at rest, so that no backlog is left out of the cost."""
        events: dict[str, int] = {}

        async def play_one(plan: Plan) -> None:
            events[plan.id] = (await play(self.platform, plan))["sequence"]

        self.latencies.take()
        with peak_megabytes(self.pid) as peak_mb:
            before, own_before, began = cpu_seconds(self.pid), time.process_time(), time.monotonic()
            await _each(play_one, islice(self.plans, orders), at_once)
            if self.sink:
                await self.sink.wait_for(events)
            elapsed_s, driver_s = time.monotonic() - began, time.process_time() - own_before
            await settled(self.pid)
        cpu_ms = {name: 1000 * (now - before.get(name, 0)) / orders for name, now in cpu_seconds(self.pid).items()}
        return Phase(orders / elapsed_s, cpu_ms, 1000 * driver_s / orders, peak_mb, self.latencies.take())

    async def open(self, orders: int, at_once: int) -> list[Plan]:
        """Paid online and accepted, at the least cost: with no contacts, and no polling."""
        call = self.platform.call

        async def pay(plan: Plan) -> None:
            terms = {"customer_id": "c1", "restaurant_id": plan.restaurant, "payment_method": "online"}
            await call("PUT", f"orders/{plan.id}", terms | {"amounts": plan.amounts})
            checkout = await call("POST", "payment/create-order", {"order_id": plan.id})
            await self.platform.simulator("POST", f"orders/{checkout['razorpay_order_id']}/pay")

        plans = [replace(plan, id=f"open-{plan.id}") for plan in plan_orders(orders)]
        for first in range(0, orders, _OPENED_TOGETHER):
            some = plans[first : first + _OPENED_TOGETHER]
            await _each(pay, some, at_once)
            await _each(lambda plan: call("POST", f"orders/{plan.id}/accept"), some, at_once)
        await settled(self.pid)
        return plans


@click.command(context_settings={"show_default": True})
@click.option("--orders", type=click.IntRange(1, 200_000), default=3000, help="Orders that are measured.")
@click.option("--warmup", type=_COUNT, default=1500, help="Orders played first, to warm the JVM.")
@click.option("--concurrency", type=click.IntRange(1, 4096), default=256, help="Orders in flight.")
@click.option("--notify", is_flag=True, help="Also deliver a signed webhook for every event, to a local sink.")
@click.option("--people/--no-people", default=True, help="Whether push, email and SMS go to the simulator.")
@click.option("--tenfold", is_flag=True, help="Measure again when ten times as many orders have been closed.")
@click.option("--open", "standing", type=_COUNT, default=0, help="Measure again with this many paid orders open.")
def main(**options: Any) -> None:
    """Measure CPU per order, memory, orders a second and latency. The driver and the simulator share this machine."""
    run_benchmark(_run(**options))


async def _run(
    orders: int, warmup: int, concurrency: int, notify: bool, people: bool, tenfold: bool, standing: int
) -> None:
    async with AsyncExitStack() as cleanup:
        sink = await cleanup.enter_async_context(WebhookSink()) if notify else None
        secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        settings = {"SPLITROUTE_WEBHOOK_URL": sink.url, "SPLITROUTE_WEBHOOK_SECRET": secret} if sink else {}
        dev, latencies = await cleanup.enter_async_context(dev_stack(settings, stand_ins=people)), Latencies()
        api = aiohttp.ClientSession(dev.url, connector=aiohttp.TCPConnector(limit=0), trace_configs=[latencies.trace()])
        await cleanup.enter_async_context(api)
        simulator = await cleanup.enter_async_context(aiohttp.ClientSession(dev.simulator_url))
        platform = DirectPlatform(api, simulator, dev.api_key)
        await asyncio.gather(
            *(platform.onboard(f"restaurants/{r}", name) for r, name in RESTAURANTS.items()),
            *(platform.onboard(f"drivers/{d}", name) for d, name in DRIVERS.items()),
        )
        closed = warmup + orders
        plans = plan_orders(closed * (10 if tenfold else 1) + _UNLOADED_ORDERS + orders)
        player = Player(dev.pid, platform, iter(plans), latencies, sink)

        if warmup:
            await player.close(warmup, concurrency)
        phases = {f"{closed:,} closed": (loaded := await player.close(orders, concurrency))}
        unloaded = await player.close(_UNLOADED_ORDERS, 1)
        for _ in range(_TRIAL_BALANCES):
            await platform.call("GET", "books/trial-balance")
        [trial_balances] = latencies.take().values()
        idle_share = await python_share(dev.pid, _IDLE_S)
        if tenfold:
            await player.close(9 * closed - orders, concurrency)
            phases[f"{10 * closed:,} closed"] = await player.close(orders, concurrency)
        if standing:
            opened = await player.open(standing, concurrency)
            phases[f"{standing:,} open"] = await player.close(orders, concurrency)
            for plan in opened[:: max(1, standing // 100)]:
                order = await platform.call("GET", f"orders/{plan.id}")
                is_held = any(transfer["on_hold"] for transfer in order["transfers"])
                require(order["order_status"] == "confirmed" and is_held, f"{plan.id} did not stand open")

    console.print(f"{orders} orders, {concurrency} at once: {loaded.orders_per_s:.1f} orders a second.")
    if sink:
        console.print(f"{sink.count} signed webhooks were delivered in all.")
    console.print(_cost_table(phases), _latency_table({f"{concurrency} at once": loaded, "one at once": unloaded}))
    console.print(f"Trial balance over {closed} orders: {1000 * statistics.median(trial_balances):.0f} ms.")
    console.print(f"Idle for {_IDLE_S} s, the Python services together used {idle_share:.1%} of a core.")


async def _each(work: Callable[[Plan], Awaitable[object]], plans: Iterable[Plan], at_once: int) -> None:
    waiting = iter(plans)

    async def in_turn() -> None:
        for plan in waiting:
            await work(plan)

    await asyncio.gather(*(in_turn() for _ in range(at_once)))


def _cost_table(phases: dict[str, Phase]) -> Table:
    costs = table("Process", *(heading for name in phases for heading in (f"{name}\nCPU ms an order", "Peak MB")))
    first, *_ = every = list(phases.values())
    for name in sorted(first.cpu_ms_per_order, key=lambda name: -first.cpu_ms_per_order[name]):
        cells = (
            (f"{p.cpu_ms_per_order[name]:.2f}", f"{p.peak_mb[name]:.0f}" if name in p.peak_mb else "") for p in every
        )
        costs.add_row(name, *(cell for pair in cells for cell in pair))
    costs.add_row("Total", *(cell for p in every for cell in (f"{sum(p.cpu_ms_per_order.values()):.2f}", "")))
    # Its work is the same in every phase, so it shows whether the machine's own speed has changed.
    costs.add_row("The driver, apart", *(cell for p in every for cell in (f"{p.driver_ms_per_order:.2f}", "")))
    costs.add_row("Orders a second", *(cell for p in every for cell in (f"{p.orders_per_s:.1f}", "")))
    return costs


def _latency_table(phases: dict[str, Phase]) -> Table:
    latencies = table("Latency", "Orders", "Requests", "Median ms", "99% ms")
    for name, phase in phases.items():
        for kind, seconds in sorted(phase.latencies.items()):
            latencies.add_row(kind, name, str(len(seconds)), *median_and_tail_ms(seconds))
    return latencies


if __name__ == "__main__":
    main()
