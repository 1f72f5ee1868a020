"""One `splitroute dev` in a temporary folder, for as long as a benchmark needs it."""

import asyncio
import os
import secrets
import sys
import tempfile
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import uvloop
from cpu import simulator_url

from splitroute_cli.demo.platform import DemoFailed
from splitroute_cli.dev_settings import settings_of_running
from splitroute_stack.errors import StackError
from splitroute_stack.ports import free_port
from splitroute_stack.process import Process

COMMAND = (sys.executable, "-m", "splitroute_cli")

_START_TIMEOUT_S = 900  # the first start downloads Kafka


@dataclass(frozen=True)
class Dev:
    """`env` is the whole environment of its services."""

    pid: int
    port: int
    simulator_url: str
    folder: Path
    env: dict[str, str]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def api_key(self) -> str:
        return self.env["SPLITROUTE_API_KEY"]


@asynccontextmanager
async def dev_stack(settings: Mapping[str, str] | None = None, *, stand_ins: bool = True) -> AsyncIterator[Dev]:
    # Without the caller's own settings, which could name a real gateway, broker or platform.
    ours = ("SPLITROUTE_", "RAZORPAY_")
    env = {name: v for name, v in os.environ.items() if not name.startswith(ours) or name == "SPLITROUTE_CACHE_DIR"}
    env |= {"SPLITROUTE_API_KEY": secrets.token_hex(16), **(settings or {})}
    with tempfile.TemporaryDirectory(prefix="splitroute-bench-") as name:
        port, folder = free_port(), Path(name)
        options = ["--port", str(port), "--data", str(folder / "data"), *([] if stand_ins else ["--no-stand-ins"])]
        process = Process("splitroute dev", [*COMMAND, "dev", *options], log=folder / "dev.log", env=env)
        process.start()
        try:
            process.wait_for_log("is ready at", _START_TIMEOUT_S)
            yield Dev(process.pid, port, simulator_url(process.pid), folder, env | settings_of_running(folder / "data"))
        finally:
            await asyncio.to_thread(process.stop, 120)


def run_benchmark(work: Coroutine[Any, Any, None]) -> None:
    try:
        uvloop.run(work)
    except (DemoFailed, StackError) as failure:
        raise click.ClickException(str(failure)) from failure


def require(holds: object, complaint: str) -> None:
    """A figure counts only if the answers behind it were right."""
    if not holds:
        raise click.ClickException(complaint)
