"""Notes each input and each dispatched call, for the timeline. The same input always gives the same notes."""

from collections.abc import Iterator, Sequence

from splitroute_common.durable.job import Input
from splitroute_common.kafka import paces
from splitroute_common.kafka.pacer import Pacer
from splitroute_common.kafka.producer import Outgoing
from splitroute_engine.turn import Answer, Output
from splitroute_schemas import topics
from splitroute_schemas.calls import Call, CallResult
from splitroute_schemas.codec import encode
from splitroute_schemas.commands import Command, Describe
from splitroute_schemas.finance import DescribeBalance
from splitroute_schemas.news import GatewayNews, TimerFired
from splitroute_schemas.operations import Activities, Activity
from splitroute_schemas.record import Record
from splitroute_schemas.refusals import RESTAURANT_NEEDED

ENTRIES_PER_RECORD_MAX = 500
_TEXT_CHARACTERS_MAX = 255
_GATHERED_ENTRIES_MAX = 5000
_QUESTIONS = (Describe, DescribeBalance)
_NOTED = (Command, CallResult, GatewayNews, TimerFired)


def noted(key: str, record: Input, given: Record, outputs: Sequence[Output]) -> Iterator[Activity]:
    """A call's id is `call/` and its dispatch, which each of its results' ids begins with."""
    if isinstance(given, _QUESTIONS):
        return
    if isinstance(given, _NOTED):
        yield from _input(key, record, given, outputs)
    for call in outputs:
        if isinstance(call, Call):
            call_id, name = f"call/{call.dispatch.id}", type(call).__name__
            yield Activity(key=key, id=call_id, at_ms=record.timestamp_ms, kind="call", name=name, outcome="sent")


def _input(key: str, record: Input, given: Record, outputs: Sequence[Output]) -> Iterator[Activity]:
    entry = Activity(key=key, id=str(record.offset), at_ms=record.timestamp_ms, kind="timer", name="")
    if isinstance(given, CallResult):
        entry.kind, entry.id = "call", f"call/{given.dispatch_id}/{record.offset}"
        entry.outcome, entry.detail = "paused" if given.paused else given.outcome, given.error[:_TEXT_CHARACTERS_MAX]
    elif isinstance(given, GatewayNews):
        entry.kind, entry.name, entry.detail = "webhook", given.event, given.event_id
    elif isinstance(given, Command):
        entry.kind, entry.name = "command", type(given).__name__
        answer = next((out for out in outputs if isinstance(out, Answer) and out.caller == given.caller), None)
        if answer is None:
            entry.outcome = "expired" if 0 < given.caller.expires_ms < record.timestamp_ms else "received"
        elif answer.reply.code == RESTAURANT_NEEDED:  # only a step between the API and the engine
            return
        else:
            entry.outcome = answer.outcome
            entry.detail = answer.reply.message[:_TEXT_CHARACTERS_MAX]
    yield entry


def resumed(record: Input, *, still_parked: bool) -> Activity:
    return Activity(
        key=record.key.decode(errors="backslashreplace"),
        id=str(record.offset),
        at_ms=record.timestamp_ms,
        kind="command",
        name="Resume",
        outcome="failed" if still_parked else "applied",
        clears="" if still_parked else "input_parked",
    )


class Notes:
    """One partition's notes that are still to be sent. Nothing waits for them, so under load they gather for long."""

    def __init__(self, partition: int) -> None:
        self._partition = partition
        self._entries: list[Activity] = []
        self._pacer = Pacer(paces.NOTES)

    def add(self, entries: Sequence[Activity]) -> None:
        self._entries += entries

    @property
    def is_due(self) -> bool:
        return len(self._entries) >= _GATHERED_ENTRIES_MAX or not self._pacer.wait_s()

    def take(self) -> list[Outgoing]:
        entries, self._entries = self._entries, []
        self._pacer.passed(len(entries))
        starts = range(0, len(entries), ENTRIES_PER_RECORD_MAX)
        records = (Activities(entries=entries[start : start + ENTRIES_PER_RECORD_MAX]) for start in starts)
        return [Outgoing(topics.ACTIVITY, b"", encode(record), self._partition) for record in records]
