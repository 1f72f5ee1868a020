"""Starts a throwaway stack, shows the demo on it, and exits by whether the books agreed."""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import aiohttp
from rich.console import Console

from splitroute_cli.demo.desk import PASSWORD, STAFF, add_staff, leave_work
from splitroute_cli.demo.platform import DemoFailed, Platform
from splitroute_cli.demo.show import show
from splitroute_cli.demo.team import Team
from splitroute_cli.dev import run_stack
from splitroute_cli.ports import is_free, require_free
from splitroute_common.host import Host
from splitroute_stack.ports import free_port

# Known, so that the README's requests work as they stand. It guards simulated money on loopback only.
API_KEY = "demo"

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
                team = Team(*(Platform(http, token) for token in (API_KEY, *tokens)))
                agreed = await show(console, team, orders)
                if agreed and stays:
                    await leave_work(team.platform)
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
