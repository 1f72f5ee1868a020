"""Runs the chaos test, prints what happened, and exits with 1 if anything is wrong."""

import argparse
import asyncio
import gc
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiohttp
import uvloop

from chaos import schedule
from chaos.client import PatientClient
from chaos.installation import install
from chaos.run import Run
from chaos.sink import platform_sink
from chaos.verdict import discrepancies

_OVERRUN_S_MAX = 900
# Enough that no overlapping fault waits for one.
_THREADS = 32


def parse_arguments():
    parser = argparse.ArgumentParser(prog="make chaos ARGS=", description=__doc__)
    parser.add_argument("--orders", type=int, help="default: 10000, or 1000 with --rolling")
    parser.add_argument("--faults", type=int, help="default: 100, or 10 with --rolling")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rolling", action="store_true", help="only replace one of three engines every 10 s")
    arguments = parser.parse_args()
    orders, faults, faults_min = (1000, 10, 1) if arguments.rolling else (10_000, 100, schedule.FAULTS_MIN)
    arguments.orders = orders if arguments.orders is None else arguments.orders
    arguments.faults = faults if arguments.faults is None else arguments.faults
    if arguments.faults < faults_min:
        parser.error(f"--faults must be at least {faults_min}, so that every kind occurs")
    if arguments.orders < 10 * arguments.faults:
        parser.error("--orders must be at least ten times --faults, so that each fault meets some")
    return arguments


async def find_discrepancies(arguments, data, sink_url, notified):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    rolling, seed = arguments.rolling, arguments.seed
    plan = schedule.rolling(arguments.faults) if rolling else schedule.every_kind(arguments.faults, seed)
    async with (
        asyncio.timeout(plan.length_s + _OVERRUN_S_MAX),
        install(data, sink_url, engines=3 if rolling else 2) as installation,
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http,
    ):
        run = Run(installation, PatientClient(http, installation.cluster), seed)
        try:
            await run.play(arguments.orders, plan)
            found = await discrepancies(run, notified)
        finally:
            await run.load.close()
    kinds = Counter(fault.kind for fault in run.struck)
    print(f"\nFaults: {len(run.struck)} ({', '.join(f'{count} {kind}' for kind, count in kinds.most_common())})")
    print(f"Orders: {run.load}")
    print(f"Drivers assigned again after a late repeat: {run.load.drivers_assigned_again}")
    print(f"Events that reached the platform: {len(notified())}")
    print(f"Unplanned exits: {len(installation.unplanned_exits)}")
    return found


def main():
    arguments, began = parse_arguments(), time.monotonic()
    data = Path(tempfile.mkdtemp(prefix="splitroute-chaos-"))
    print(f"Seed {arguments.seed}. Logs and data are in {data}, and are kept unless the run passes.", flush=True)
    gc.set_threshold(50_000, 20, 20)  # the defaults would rescan thousands of open orders constantly
    with platform_sink(data) as sink:
        found = uvloop.run(find_discrepancies(arguments, data, *sink))
    print(f"Discrepancies: {len(found)}, after {time.monotonic() - began:.0f} s", *found, sep="\n  ")
    if found:
        sys.exit(1)
    shutil.rmtree(data)


if __name__ == "__main__":
    main()
