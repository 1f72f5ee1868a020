"""The most memory that each Python service has in use during a stretch of work."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from cpu import python_services

_EVERY_S = 0.1


@contextmanager
def peak_megabytes(dev_pid: int) -> Iterator[dict[str, float]]:
    """Resident memory by service, which is complete once the block has ended."""
    services, done = python_services(dev_pid), threading.Event()
    peaks = dict.fromkeys(services, 0.0)

    def look() -> None:
        for name, process in services.items():
            peaks[name] = max(peaks[name], process.memory_info().rss / 10**6)

    def watch() -> None:
        while not done.wait(_EVERY_S):
            look()

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()
    look()
