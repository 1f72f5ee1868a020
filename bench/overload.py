"""Floods `splitroute dev` on loopback while signed webhooks keep coming, and prints who was refused and how soon."""

import asyncio
import hmac
import itertools
import json
import re
import resource
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing

import aiohttp
import click
from cpu import IN_DEV, settled
from dev_stack import Dev, dev_stack, require, run_benchmark
from figures import console, median_and_tail_ms, table
from memory import peak_megabytes

from splitroute_cli.demo.platform import Platform
from splitroute_cli.demo.shift import REFERENCE

_WEBHOOKS_EVERY_S = 0.02
_CONNECTED_TOGETHER = 500
_ORDER = json.dumps({"customer_id": "c1", "restaurant_id": "r1", "payment_method": "online", "amounts": REFERENCE})
_WEBHOOK = json.dumps({"event": "invoice.paid", "payload": {}}).ljust(1500)
_LENGTH = re.compile(rb"Content-Length: (\d+)")
_RETRY_AFTER = re.compile(rb"Retry-After: (\d+)")

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]
# Seconds to each answer, by its outcome: `served`, or a refusal's code.
Answers = dict[str, list[float]]


@click.command(context_settings={"show_default": True})
@click.option("--burst", type=click.IntRange(1, 4000), default=3000, help="Commands sent once, all at once.")
@click.option("--callers", type=click.IntRange(1, 20_000), default=8000, help="Connections in each flood.")
@click.option("--seconds", type=click.IntRange(1, 120), default=15, help="How long each flood lasts.")
def main(burst: int, callers: int, seconds: int) -> None:
    """Each caller sends again as soon as it is served, or after `Retry-After`."""
    wanted, (allowed, most) = max(burst, callers) + 2000, resource.getrlimit(resource.RLIMIT_NOFILE)
    require(most == resource.RLIM_INFINITY or wanted <= most, f"{wanted} open files are needed: raise `ulimit -Hn`")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(wanted, allowed), most))
    run_benchmark(_run(burst, callers, seconds))


async def _run(burst: int, callers: int, seconds: int) -> None:
    answered = table("Load", "Requests", "Outcome", "Count", "Share", "Median ms", "99% ms", "API's peak MB")
    faults = []
    async with dev_stack() as dev, aiohttp.ClientSession(dev.url) as http:
        await Platform(http, dev.api_key).onboard("restaurants/r1", "Example Dosa House")
        key = {"Authorization": f"Bearer {dev.api_key}"}
        commands = (_request("PUT", f"orders/flood-{number}", key, _ORDER) for number in itertools.count())
        queries = itertools.repeat(_request("GET", "books/trial-balance", key))
        for load, kind, requests, connections, lasts_s in (
            (f"Burst of {burst:,}", "commands", commands, burst, 0),
            (f"{callers:,} callers", "commands", commands, callers, seconds),
            (f"{callers:,} callers", "queries", queries, callers, seconds),
        ):
            await settled(dev.pid)
            with peak_megabytes(dev.pid) as peak_mb:
                flood, webhooks = await _flood(dev, requests, connections, lasts_s)
            heading, memory = load, f"{peak_mb[IN_DEV]:.0f}"
            for name, answers in ((kind, flood), ("webhooks", webhooks)):
                for outcome, times_s in sorted(answers.items(), reverse=True):
                    share = f"{len(times_s) / sum(map(len, answers.values())):.1%}"
                    answered.add_row(
                        heading, name, outcome, f"{len(times_s):,}", share, *median_and_tail_ms(times_s), memory
                    )
                    heading = memory = ""
            faults += [f"{load}: webhooks were refused"] if set(webhooks) != {"served"} else []
            faults += [f"{load}: commands were refused"] if not lasts_s and set(flood) != {"served"} else []
    console.print(answered)
    require(not faults, ". ".join(faults))
    console.print("No webhook was refused, and none of the burst.")


async def _flood(dev: Dev, requests: Iterator[bytes], callers: int, lasts_s: float) -> tuple[Answers, Answers]:
    flood: Answers = defaultdict(list)
    webhooks: Answers = defaultdict(list)
    signature = hmac.digest(dev.env["RAZORPAY_WEBHOOK_SECRET"].encode(), _WEBHOOK.encode(), "sha256").hex()
    signed = _request("POST", "payment/webhook/razorpay", {"X-Razorpay-Signature": signature}, _WEBHOOK)
    connections: list[Connection] = []
    while more := min(_CONNECTED_TOGETHER, callers - len(connections)):
        connections += await asyncio.gather(*(asyncio.open_connection("127.0.0.1", dev.port) for _ in range(more)))
    ends_at = time.monotonic() + lasts_s

    async def call(connection: Connection) -> None:
        with closing(connection[1]):
            while True:
                wait_s = await _exchange(connection, next(requests), flood, time.monotonic())
                if time.monotonic() + wait_s >= ends_at:
                    return
                await asyncio.sleep(wait_s)

    async def deliver() -> None:
        """Each on a new connection, which is a part of its time."""
        began, connection = time.monotonic(), await asyncio.open_connection("127.0.0.1", dev.port)
        with closing(connection[1]):
            await _exchange(connection, signed, webhooks, began)

    calling = asyncio.gather(*map(call, connections))
    async with asyncio.TaskGroup() as deliveries:
        while not calling.done():
            deliveries.create_task(deliver())
            await asyncio.sleep(_WEBHOOKS_EVERY_S)
    await calling
    return flood, webhooks


def _request(method: str, path: str, headers: dict[str, str], body: str = "") -> bytes:
    """Written out here, since an HTTP client costs more than a refusal, and so could not outrun the server."""
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return (
        f"{method} /api/v1/{path} HTTP/1.1\r\nHost: bench\r\n{lines}Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )


async def _exchange(connection: Connection, request: bytes, answers: Answers, began: float) -> int:
    """Returns how many seconds the caller was asked to wait."""
    reader, writer = connection
    writer.write(request)
    head = await reader.readuntil(b"\r\n\r\n")
    body = await reader.readexactly(int(_LENGTH.findall(head)[0]))
    if head.startswith(b"HTTP/1.1 200"):
        answers["served"].append(time.monotonic() - began)
        return 0
    retry_after = _RETRY_AFTER.findall(head)
    require(head.startswith(b"HTTP/1.1 503") and retry_after, f"Neither served nor told to wait: {head + body!r}")
    answers[json.loads(body)["errors"][0]["code"]].append(time.monotonic() - began)
    return int(retry_after[0])


if __name__ == "__main__":
    main()
