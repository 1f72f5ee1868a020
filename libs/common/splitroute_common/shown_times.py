"""The API's times and ages, for a person to read."""

from datetime import datetime

from splitroute_common.clock import ms_of
from splitroute_common.rupees import ist

_UNITS = (("d", 86_400), ("h", 3600), ("min", 60))


def when(timestamp: str | None, seconds: bool = False) -> str:
    """From RFC 3339 to IST. Empty if there is none."""
    return ist(ms_of(datetime.fromisoformat(timestamp)), seconds=seconds) if timestamp else ""


def duration(seconds: float) -> str:
    """In the largest unit of which there are two, so that 47 hours is not called a day."""
    for unit, length_s in _UNITS:
        if seconds >= 2 * length_s:
            return f"{int(seconds // length_s)} {unit}"
    return f"{int(seconds)} s"
