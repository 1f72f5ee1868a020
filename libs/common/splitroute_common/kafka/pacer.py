"""Gathers records under load, and passes them on at once when idle."""

import math
import time

# What a hop on an order's path may wait at full load.
GATHER_S_MAX = 0.08

_MEMORY_S = 0.5


class Pacer:
    """Kafka and its clients cost about as much for a batch as for one record, so a busy stream should wait."""

    def __init__(self, gather_s_max: float = GATHER_S_MAX, busy_records_per_s: float = 400) -> None:
        self._busy_records_per_s = busy_records_per_s
        self._gather_s_max = gather_s_max
        self._recent_records = 0.0
        self._last_batch_at = time.monotonic()

    def passed(self, records: int) -> None:
        now = time.monotonic()
        self._recent_records = self._recent_records * math.exp((self._last_batch_at - now) / _MEMORY_S) + records
        self._last_batch_at = now

    def wait_s(self) -> float:
        """How much longer the next batch should gather."""
        load = min(1.0, self._recent_records / _MEMORY_S / self._busy_records_per_s)
        wait = self._last_batch_at + self._gather_s_max * load * load - time.monotonic()
        return wait if wait >= 0.001 else 0.0
