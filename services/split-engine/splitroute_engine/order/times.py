"""Times as an order's JSON gives them."""

from datetime import UTC, datetime


def time_of(milliseconds: int) -> datetime | None:
    return datetime.fromtimestamp(milliseconds / 1000, UTC) if milliseconds else None
