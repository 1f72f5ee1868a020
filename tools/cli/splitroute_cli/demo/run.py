"""Starts a throwaway stack, plays the shift on it, and checks the books."""

import asyncio
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import aiohttp
from rich.console import Console

from splitroute_cli.demo.check import compare, compare_statements
from splitroute_cli.demo.desk import PASSWORD, STAFF, add_staff, leave_work
from splitroute_cli.demo.finance import PAYEES, RESTAURANT, Finance
from splitroute_cli.demo.notices import print_notices
from splitroute_cli.demo.platform import DemoFailed, Json, Platform
from splitroute_cli.demo.report import print_finance, print_report
from splitroute_cli.demo.shift import DRIVERS, RESTAURANTS, Plan, plan_orders, play
from splitroute_cli.dev import run_stack
from splitroute_cli.ports import is_free, require_free
from splitroute_common.host import Host
from splitroute_stack.ports import free_port

# Known, so that the README's requests work as they stand. It guards simulated money on loopback only.
API_KEY = "demo"

_ORDERS_AT_ONCE = 64
_INTERRUPTED_STATUS = 130


def run_demo(port: int | None, orders: int, stay: bool | None) -> None:
    console, started_at = Console(highlight=False), time.monotonic()
    agreed: bool | None = None  # None until the books have been checked
    stays = sys.stdout.isatty() if stay is None else stay

    async def on_ready(host: Host, url: str) -> None:
        nonlocal agreed
        console.print(f"Ready in {time.monotonic() - started_at:.0f} s.")
        async with aiohttp.ClientSession(url) as http:
            try:
                tokens = await add_staff(PASSWORD if stays else None)
                finance = Finance(*(Platform(http, token) for token in (API_KEY, *tokens)))
                agreed = await _show(console, finance, orders)
                if agreed and stays:
                    await leave_work(finance.platform)
            except DemoFailed as failure:
                console.print(str(failure), markup=False)
                agreed = False
        if agreed and stays:
            console.print(f"\nThe console is at {url}/console/, with some work waiting in it.")
            console.print(f"Sign in with the password '{PASSWORD}' as {', '.join(STAFF)}.", soft_wrap=True)
            console.print(f"The API stays up at {url}, with the key '{API_KEY}'. Ctrl-C stops it.")
        else:
            host.stop()

    # Whatever the environment says, a demo must never reach a real gateway, broker, database or platform.
    for name in list(os.environ):
        if name.startswith(("RAZORPAY_", "SPLITROUTE_")) and name != "SPLITROUTE_CACHE_DIR":
            del os.environ[name]
    os.environ["SPLITROUTE_API_KEY"] = API_KEY
    os.environ["SPLITROUTE_RECONCILE_CALLS_PER_SECOND"] = "200"  # the simulator has no rate limit
    port = port or (8000 if is_free(8000) else free_port())
    require_free(port)
    data = Path(tempfile.mkdtemp(prefix="splitroute-demo-"))
    console.print("Starting Kafka, PostgreSQL, the services and a simulated Razorpay.")
    try:
        run_stack(port, data, on_ready)
    except Exception:
        print(f"The demo could not run. Its files are kept in {data}.")
        raise
    if agreed is False:
        print(f"The demo did not finish with books that agree. Its logs are in {data / 'logs'}.")
        sys.exit(1)
    shutil.rmtree(data)
    if agreed is None:
        console.print("The demo was stopped before it had checked the books.")
        sys.exit(_INTERRUPTED_STATUS)


async def _show(console: Console, finance: Finance, count: int) -> bool:
    platform = finance.platform
    names = {f"restaurants/{r}": name for r, name in RESTAURANTS.items()}
    names |= {f"drivers/{d}": name for d, name in DRIVERS.items()} | PAYEES
    payees = await asyncio.gather(*(platform.onboard(key, name) for key, name in names.items()))
    accounts = {key: payee["account"]["id"] for key, payee in zip(names, payees, strict=True)}
    console.print(f"Onboarded {len(names)} restaurants and drivers.")

    turns = asyncio.Semaphore(_ORDERS_AT_ONCE)

    async def play_in_turn(plan: Plan) -> Json:
        async with turns:
            return await play(platform, plan)

    shift = asyncio.gather(*map(play_in_turn, plan_orders(count)))
    orders, (more_orders, scenes) = await asyncio.gather(shift, finance.play())
    refunded = sum(order["payment_status"] == "refunded" for order in orders)
    console.print(
        f"Played {count} orders: {count - refunded} delivered and paid out, {refunded} rejected and refunded.\n"
    )

    _, closing_scenes = await asyncio.gather(print_notices(console, platform), finance.reconcile())
    statements = {key: (await platform.call("GET", f"{key}/statement"))["rows"] for key in PAYEES}
    print_finance(console, scenes + closing_scenes, RESTAURANT, statements[RESTAURANT])
    trial_balance = await platform.call("GET", "books/trial-balance")
    records, of_shift = (
        await platform.simulator("GET", "records"),
        {k: v for k, v in accounts.items() if k not in PAYEES},
    )
    comparisons = compare(trial_balance, orders + more_orders, of_shift, records)
    comparisons += compare_statements(statements, accounts, records)
    print_report(console, orders[0], trial_balance, comparisons)
    agreed = trial_balance["balanced"] and all(ours == theirs for _, ours, theirs in comparisons)
    console.print("[green]The books agree with the gateway to the paisa." if agreed else "[red]The books do not agree.")
    return bool(agreed)
