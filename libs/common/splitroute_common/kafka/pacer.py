"""Gathers records under load, and passes them on at once when idle."""

import math
import time

from splitroute_common.kafka.paces import Pace

_MEMORY_S = 0.5
_BEAT_S_MIN = 0.002


class Pacer:
    """Kafka and its clients cost about as much for a batch as for one record, so a busy stream should wait."""

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._recent_records = 0.0
        self._last_batch_at = time.monotonic()
        self._is_behind = False

    def passed(self, records: int, *, behind: bool = False) -> None:
        """`behind` says that more has gathered already, so that the next batch need not wait."""
        self._is_behind = behind
        now = time.monotonic()
        self._recent_records = self._recent_records * math.exp((self._last_batch_at - now) / _MEMORY_S) + records
        self._last_batch_at = now

    def wait_s(self) -> float:
        """How much longer the next batch should gather: until the first beat after the last batch."""
        beat_s_max, busy_records_per_s, after_s, _ = self._pace
        busyness = min(1.0, self._recent_records / _MEMORY_S / busy_records_per_s) ** 2
        if self._is_behind or beat_s_max * busyness < _BEAT_S_MIN:
            return 0.0
        # Each beat is half of the next longer one, so streams under different loads still meet.
        beat_s = beat_s_max * 2.0 ** math.floor(math.log2(busyness))
        since_s = time.monotonic() - self._last_batch_at
        # The loop's timers can end a millisecond early, and such a batch has had its beat.
        into_beat_s = (time.time() - since_s - after_s + _BEAT_S_MIN) % beat_s - _BEAT_S_MIN
        wait_s = beat_s - into_beat_s - since_s
        return wait_s if wait_s >= 0.001 else 0.0
