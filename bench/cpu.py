"""The processes under `splitroute dev`, and the CPU time that they have used."""

from contextlib import suppress

import psutil


def cpu_seconds(dev_pid: int) -> dict[str, float]:
    """By service, without the simulator."""
    dev = psutil.Process(dev_pid)
    own = dev.cpu_times()
    seconds = {"payments-api and webhook-ingress": own.user + own.system}
    for child in dev.children():
        if (name := _name(child)) != "simulator":
            seconds[name] = _tree_seconds(child)
    return seconds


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
