"""Times as an order's JSON gives them."""

from datetime import UTC, datetime
from functools import lru_cache


@lru_cache(4096)  # an open order shows the same few times again and again
def time_of(milliseconds: int) -> datetime | None:
    return datetime.fromtimestamp(milliseconds / 1000, UTC) if milliseconds else None
