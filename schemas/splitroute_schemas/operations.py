"""What operators see of the services' work, and how they hold it back."""

from typing import Literal

from splitroute_schemas.policy import Setting
from splitroute_schemas.record import Record


class LanePause(Setting, kw_only=True):
    lane: Literal["releases", "refunds"]
    paused: bool = False
    by: str = ""
    reason: str = ""
    at_ms: int = 0

    @property
    def key(self) -> str:
        return f"pauses/{self.lane}"


class Activity(Record, kw_only=True):
    """One line of an order's or payee's timeline that is not an event. It holds no personal data.

    `id` is unique within `key` and the same on a repeat. Of two with one id, the later `at_ms` holds.
    """

    key: str
    id: str
    at_ms: int
    kind: Literal["command", "webhook", "call", "timer", "notice"]
    name: str
    outcome: str = ""
    detail: str = ""


class Activities(Record, kw_only=True):
    """Many to a Kafka record, since its cost is per record."""

    entries: list[Activity]
