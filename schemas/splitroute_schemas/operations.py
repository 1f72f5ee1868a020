"""What operators see of the services' work, and how they hold it back."""

from typing import Any, Literal

from splitroute_schemas.commands import Command
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.policy import Gate, Setting
from splitroute_schemas.record import Record

Pausable = Literal["releases", "refunds"]


class LanePause(Setting, kw_only=True):
    lane: Pausable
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
    `clears` names an alert of this key whose cause is now gone.
    """

    key: str
    id: str
    at_ms: int
    kind: Literal["command", "webhook", "call", "timer", "notice"]
    name: str
    outcome: str = ""
    detail: str = ""
    clears: str = ""


class Activities(Record, kw_only=True):
    """Many to a Kafka record, since its cost is per record."""

    entries: list[Activity]


class RetryNow(Command, kw_only=True):
    """Makes an order's waiting work due, and looks at its clock as a timer would. It lifts no guard."""

    gate: Gate


class Preview(Command, kw_only=True):
    """Asks what each of the encoded `commands` would do. The reply's data is a JSON list of `Foreseen`.

    It is a record of its own, so that no release of the engine can take it for the commands themselves.
    """

    commands: list[bytes]


class Foreseen(Record, kw_only=True):
    """`code` is that of a refusal. `calls` has each gateway call's name, and its amount if it has one.

    `call_payees` has, in the same order, the key of the payee that each call pays, or nothing.
    """

    code: str = ""
    message: str = ""
    order: dict[str, Any] | None = None
    events: list[PaymentEvent] = []
    calls: list[tuple[str, int]] = []
    call_payees: list[str] = []
