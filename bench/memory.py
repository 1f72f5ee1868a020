"""A process's resident memory (RSS), shared libraries included, in MB of a million bytes.

Peaks are the kernel's own, so a short one is not missed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cpu import python_services


def resident_mb(pid: int) -> float:
    return _status_mb(pid, "VmRSS")


def peak_mb(pid: int) -> float:
    """Since the process started, or since `forget_peak`."""
    return _status_mb(pid, "VmHWM")


def forget_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


@contextmanager
def peak_megabytes(dev_pid: int) -> Iterator[dict[str, float]]:
    """Each Python service's peak during the block, filled in when it ends."""
    services, peaks = python_services(dev_pid), dict[str, float]()
    for process in services.values():
        forget_peak(process.pid)
    yield peaks
    peaks.update({name: peak_mb(process.pid) for name, process in services.items()})


def _status_mb(pid: int, field: str) -> float:
    _, rest = Path(f"/proc/{pid}/status").read_text().split(f"\n{field}:")
    return int(rest.split()[0]) * 1024 / 10**6
