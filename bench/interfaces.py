"""Times each interface of one `splitroute dev` on a small and a large input, and checks the answers."""

import secrets
import time
from collections import defaultdict
from collections.abc import AsyncIterator

import aiohttp
import click
from cpu import settled
from dev_stack import dev_stack, require, run_benchmark
from figures import console, table
from interface_timings.desk import Desk, Timing
from interface_timings.kafka_commands import kafka_commands
from interface_timings.long_orders import REFUNDED, refunds, repeated_webhooks
from interface_timings.payee_files import balances_and_payouts, payee_imports
from interface_timings.queries import queries

from integration.client import Client, payee_body
from integration.staff import staff_token

_STARTS = 3


@click.command()
@click.option("--quick", is_flag=True, help="With inputs a tenth of the size.")
def main(quick: bool) -> None:
    """Time Kafka commands, imports, payout previews, long orders, the command's start and every query route."""
    run_benchmark(_run(10 if quick else 1))


async def _run(shrink: int) -> None:
    began, timings = time.monotonic(), defaultdict[str, list[Timing]](list)
    settings = {"SPLITROUTE_JWT_SECRET": secrets.token_hex(32), "SPLITROUTE_TOPIC_PREFIX": "bench"}
    async with dev_stack(settings) as dev, aiohttp.ClientSession(dev.url) as http:
        tokens = dev.api_key, await staff_token(dev.env, "admin"), await staff_token(dev.env, "finance")
        platform, admin, approver = (Client(http, "", "", token) for token in tokens)
        desk, created = Desk(dev, platform, admin, approver, tokens[1]), (100 // shrink, 1000 // shrink)
        for payee in ("restaurants/r1", "drivers/d1"):
            await platform.onboard(payee)
        await platform.call("PUT", "restaurants/r1", payee_body("restaurants/r1") | {"vendor_id": "v1"})
        try:
            # The queries come late, since their copied orders are in the database alone.
            for part in (
                payee_imports(desk, (100 // shrink, 10_000 // shrink), created),
                balances_and_payouts(desk, created),
                refunds(desk, 100 // shrink),
                repeated_webhooks(desk, 1000 // shrink),
                _starts(desk),
                queries(desk, (3000 // shrink, 30_000 // shrink)),
                kafka_commands(desk, 5000 // shrink),
            ):
                await settled(dev.pid)
                async for timing in part:
                    timings[timing.name].append(timing)
        finally:
            _print(timings)
    console.print("A query's size is the number of orders. CPU is that of the Python services, to the nearest 10 ms.")
    console.print(f"Every answer was right, in {time.monotonic() - began:.0f} s.")


async def _starts(desk: Desk) -> AsyncIterator[Timing]:
    """The quickest of a few, from the start of Python to its exit."""
    for name, size, arguments, shows in (
        ("splitroute --help", "top", ["--help"], "Commands"),
        ("splitroute --help", "a command's", ["payees", "import", "--help"], "--dry-run"),
        ("splitroute order show", "no refund", ["order", "show", "plain"], "plain"),
        ("splitroute order show", "the refunds", ["order", "show", REFUNDED], REFUNDED),
    ):
        if "plain" in arguments:
            await desk.delivered("plain")
        runs = [await desk.command(*arguments) for _ in range(_STARTS)]
        require(all(shows in printed for printed, _ in runs), f"{name} does not show {shows}")
        yield Timing(name, size, min(seconds for _, seconds in runs))


def _print(timings: dict[str, list[Timing]]) -> None:
    times = table("Interface", "Small", "ms", "Large", "ms", "Times as long")
    for name, pair in timings.items():
        cells = [cell for timing in pair for cell in (timing.size, f"{1000 * timing.seconds:,.1f}")]
        times.add_row(
            name, *cells, f"{pair[1].seconds / pair[0].seconds:.1f}" if len(pair) == 2 and pair[0].seconds else ""
        )
    console.print(times)


if __name__ == "__main__":
    main()
