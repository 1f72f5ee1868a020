"""The processes under `splitroute dev`, and the CPU time that they have used."""

import asyncio
import time
from contextlib import suppress

import psutil

IN_DEV = "payments-api and webhook-ingress"

_AT_REST_SHARE = 0.15
_REST_LOOKS_MAX = 300


def cpu_seconds(dev_pid: int) -> dict[str, float]:
    """By service, without the simulator."""
    dev = psutil.Process(dev_pid)
    own = dev.cpu_times()
    seconds = {IN_DEV: own.user + own.system}
    for child in dev.children():
        if (name := _name(child)) != "simulator":
            seconds[name] = _tree_seconds(child)
    return seconds


def python_services(dev_pid: int) -> dict[str, psutil.Process]:
    dev = psutil.Process(dev_pid)
    return {IN_DEV: dev} | {_name(child): child for child in dev.children() if "serve" in child.cmdline()}


async def python_share(dev_pid: int, seconds: float) -> float:
    """The share of one core that the Python services use together over the coming seconds."""
    services = python_services(dev_pid).values()

    def used_s() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in services)

    before_s, began = used_s(), time.monotonic()
    await asyncio.sleep(seconds)
    return (used_s() - before_s) / (time.monotonic() - began)


async def settled(dev_pid: int) -> None:
    """Returns once the services have worked off what they were given."""
    for _ in range(_REST_LOOKS_MAX):
        if await python_share(dev_pid, 1) < _AT_REST_SHARE:
            return
    raise TimeoutError(f"the services were still busy after {_REST_LOOKS_MAX} s")


def simulator_url(dev_pid: int) -> str:
    [arguments] = [child.cmdline() for child in psutil.Process(dev_pid).children() if _name(child) == "simulator"]
    return f"http://127.0.0.1:{arguments[arguments.index('--port') + 1]}"


def _name(process: psutil.Process) -> str:
    match process.cmdline():
        case [*_, "serve", service]:
            return service
        case [_, "-m", "splitroute_cli", command, *_]:
            return command
        case [*_, "kafka.Kafka", _]:
            return "Kafka"
    return "PostgreSQL" if process.name() == "postgres" else process.name()


def _tree_seconds(root: psutil.Process) -> float:
    """Counts children that have ended too, as PostgreSQL's do."""
    total = 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total
