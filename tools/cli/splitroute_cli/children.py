"""Services as child processes: starting them, knowing when they are ready, and stopping them."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiohttp

from splitroute_stack.ports import free_port
from splitroute_stack.process import Process

_COMMAND = (sys.executable, "-m", "splitroute_cli")
_MIGRATE_TIMEOUT_S = 3600


class Child(Process):
    def __init__(self, name: str, arguments: Sequence[str], port: int, data: Path, env: Mapping[str, str]) -> None:
        self.url = f"http://127.0.0.1:{port}"
        self.state_dir = data / "state" / name
        own = {
            "SPLITROUTE_HOST": "127.0.0.1",
            "SPLITROUTE_PORT": str(port),
            "SPLITROUTE_STATE_DIR": str(self.state_dir),
        }
        super().__init__(
            name, [*_COMMAND, *arguments], log=data / "logs" / f"{name}.log", env={**os.environ, **env, **own}
        )

    async def is_ready(self, http: aiohttp.ClientSession) -> bool:
        try:
            async with http.get(f"{self.url}/readyz", timeout=aiohttp.ClientTimeout(2)) as answer:
                return answer.status == 200
        except (aiohttp.ClientError, TimeoutError):
            return False


def service_child(service: str, data: Path, env: Mapping[str, str], name: str = "") -> Child:
    return Child(name or service, ["serve", service], free_port(), data, env)


def simulator_child(webhook_url: str, data: Path, env: Mapping[str, str]) -> Child:
    port = free_port()
    options = ["--port", str(port), "--webhook-url", webhook_url, "--state-file", str(data / "simulator.state")]
    return Child("simulator", ["simulator", *options], port, data, env)


def migrate_in_child(data: Path) -> None:
    """What it imports would stay in the memory of a process that goes on to serve."""
    Process("splitroute migrate", [*_COMMAND, "migrate"], log=data / "logs/migrate.log").run(_MIGRATE_TIMEOUT_S)


def stop_all(children: Iterable[Child]) -> None:
    with ThreadPoolExecutor(16) as threads:
        list(threads.map(Child.stop, children))
