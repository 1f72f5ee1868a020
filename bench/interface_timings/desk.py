"""What every part is given, and what it gives back."""

import asyncio
import json
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from cpu import python_services
from dev_stack import COMMAND, Dev, require

from integration.client import Client

T = TypeVar("T")


class Timing(NamedTuple):
    name: str
    size: str
    seconds: float


@dataclass(frozen=True)
class Desk:
    """`approver` is the second person. The command runs with `token`, which is the admin's."""

    dev: Dev
    platform: Client
    admin: Client
    approver: Client
    token: str

    async def command(self, *arguments: str) -> tuple[str, float]:
        """What `splitroute` printed, and how long it ran."""
        env = self.dev.env | {"SPLITROUTE_URL": self.dev.url, "SPLITROUTE_TOKEN": self.token}
        began, pipe = time.perf_counter(), asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(*COMMAND, *arguments, env=env, stdout=pipe, stderr=pipe)
        printed, complaint = await process.communicate()
        require(process.returncode == 0, f"`splitroute {' '.join(arguments)}` failed: {complaint or printed[:500]!r}")
        return printed.decode(), time.perf_counter() - began

    async def report(self, *arguments: str) -> tuple[Any, float]:
        printed, seconds = await self.command(*arguments, "--json")
        return json.loads(printed), seconds

    async def timed_with_cpu(self, name: str, size: str, work: Awaitable[object]) -> list[Timing]:
        """A busy hop waits for its beat, so the clock alone cannot tell waiting from work."""
        services = python_services(self.dev.pid).values()

        def used_s() -> float:
            return sum(sum(process.cpu_times()[:2]) for process in services)

        before_s = used_s()
        _, seconds = await timed(work)
        return [Timing(name, size, seconds), Timing(f"{name}, CPU", size, used_s() - before_s)]

    async def delivered(self, order_id: str, **options: Any) -> Any:
        """Plays an order to its end, and returns what the checkout gave the customer."""
        checkout = await self.platform.pay(await self.platform.check_out(order_id, **options))
        await self.platform.deliver(order_id)
        await self.platform.get(f"orders/{order_id}", _released)
        return checkout


def _released(order: dict[str, Any]) -> bool:
    return len(order["transfers"]) == 2 and not any(transfer["on_hold"] for transfer in order["transfers"])


async def timed(work: Awaitable[T]) -> tuple[T, float]:
    began = time.perf_counter()
    return await work, time.perf_counter() - began
