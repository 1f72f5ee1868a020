"""One decision in the making: a private copy of the state, the time, and what is to be sent."""

from typing import Generic, Literal, TypeVar

from msgspec import Struct

from splitroute_schemas.calls import Call
from splitroute_schemas.commands import Caller, Reply
from splitroute_schemas.events import PayeeAccount, PaymentEvent, Posting
from splitroute_schemas.messages import Message
from splitroute_schemas.news import GatewayNews
from splitroute_schemas.record import StateRecord


class Refusal(Exception):
    """The command is not carried out, and nothing changes. `code` is one of `refusals.HTTP_STATUS`."""

    def __init__(self, code: str, message: str, field: str = "") -> None:
        super().__init__(message)
        self.reply = Reply(code=code, message=message, field=field)


class BrokenInvariant(Exception):
    """The rules have contradicted themselves. The input is parked before anything is sent."""


class Answer(Struct, gc=False):
    """`waiting` tells a caller on Kafka that the refusal is not final."""

    caller: Caller
    reply: Reply
    waiting: bool = False

    @property
    def outcome(self) -> Literal["applied", "waiting", "refused"]:
        return "waiting" if self.waiting else "refused" if self.reply.code else "applied"


# GatewayNews goes out again when it is not about this key.
Output = PaymentEvent | PayeeAccount | Call | Answer | GatewayNews | Message


class Work(StateRecord, kw_only=True):
    """Something to get done at the gateway, across every dispatch that it takes.

    `dispatch_id` is the dispatch in flight, or 0. `due_ms` is when that one's silence counts as unknown,
    or else when the next is sent. While `doubt_until_ms` is set, the write `write_id` may have happened.
    """

    kind: str
    subject: str
    started_ms: int
    due_ms: int
    dispatch_id: int = 0
    sent_ms: int = 0
    write_id: int = 0
    doubt_until_ms: int = 0
    ever_unknown: bool = False
    failures: int = 0


class Subject(StateRecord, kw_only=True):
    """What an order and a payee have in common. `heard` is the place of the last message from each partition."""

    key: str
    sequence: int = 0
    updated_ms: int = 0
    last_dispatch_id: int = 0
    work: list[Work] = []
    heard: dict[int, tuple[int, int]] = {}

    def hears(self, message: Message) -> bool:
        """False for a repeat."""
        place = message.offset, message.index
        if place <= self.heard.get(message.partition, (-1, 0)):
            return False
        self.heard[message.partition] = place
        return True


S = TypeVar("S", bound=Subject)


class Turn(Generic[S]):
    def __init__(self, state: S, now_ms: int) -> None:
        self.state = state
        self.now_ms = now_ms
        self.outputs: list[Output] = []
        self.succeeded: list[Caller] = []
        self.last_event: PaymentEvent | None = None
        self.due_ms = 0
        self.deleted = False

    def emit(self, name: str, amount_paise: int = 0, reference: str = "", **details: str) -> PaymentEvent:
        """Records what the state has just been changed to show, with the postings of that change."""
        self.state.sequence += 1
        self.state.updated_ms = self.now_ms
        self.last_event = PaymentEvent(
            key=self.state.key,
            sequence=self.state.sequence,
            name=name,
            at_ms=self.now_ms,
            amount_paise=amount_paise,
            reference=reference,
            details=details,
            postings=self.book(),
        )
        self.outputs.append(self.last_event)
        return self.last_event

    def alert(self, name: str, message: str, amount_paise: int = 0, reference: str = "", **details: str) -> None:
        self.emit(name, amount_paise, reference, message=message, **details).alert = True

    def book(self) -> list[Posting]:
        return []

    def wake_at(self, due_ms: int) -> None:
        if not self.due_ms or due_ms < self.due_ms:
            self.due_ms = due_ms

    def reached(self, due_ms: int) -> bool:
        """Whether that time has come. If not, a timer is set for it."""
        if due_ms > self.now_ms:
            self.wake_at(due_ms)
        return due_ms <= self.now_ms
