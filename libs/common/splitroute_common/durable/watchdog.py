"""Stops a worker that has stalled, so that its partitions pass to one that works.

Faust's recovery carries on past a step that timed out, and can then wait for ever with its heartbeats still going.
"""

import asyncio
from collections.abc import Callable

# Longer than Faust waits for any one request or rebalance.
STALLED_AFTER_S = 150


class Stalled(Exception):
    pass


class Standstills:
    """Tells a quiet partition from one whose input is fetched and never applied. Polling goes on in both."""

    def __init__(self) -> None:
        self._owing_at: dict[int, int] = {}

    def fetched(self, partition: int, position: int, fetched_to: int) -> None:
        if fetched_to > position:
            self._owing_at[partition] = position

    def moves(self, partition: int, position: int) -> bool:
        return self._owing_at.get(partition) != position


class Watchdog:
    def __init__(self, service: str, excused: Callable[[], bool]) -> None:
        """`excused` is true while there is a known reason to stand still, which a restart would not cure."""
        self._service = service
        self._excused = excused
        self._still_s = 0

    def progressed(self) -> None:
        self._still_s = 0

    def second_passed(self) -> None:
        self._still_s = 0 if self._excused() else self._still_s + 1
        if self._still_s > STALLED_AFTER_S:
            raise Stalled(f"{self._service} has neither recovered state nor applied its input for {STALLED_AFTER_S} s")

    async def run(self) -> None:
        # Counted, not read from a clock, so that a process which was paused is not taken for a stalled one.
        while True:
            await asyncio.sleep(1)
            self.second_passed()
