"""The wall clock, for the shells around the money rules."""

import time


def now_ms() -> int:
    return time.time_ns() // 1_000_000
