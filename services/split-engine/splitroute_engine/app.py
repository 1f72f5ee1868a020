"""The Faust agent around `decide`: decode, decide, encode."""

import collections
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any
from weakref import WeakKeyDictionary

from prometheus_client import Counter, Histogram

from splitroute_common import tracing
from splitroute_common.clock import now_ms
from splitroute_common.durable.agent import DurableAgent
from splitroute_common.durable.job import Input, Job, Step
from splitroute_common.durable.shard import Shard
from splitroute_common.host import Host
from splitroute_common.kafka import paces
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.live_settings import LiveSettings
from splitroute_common.logs import about, log
from splitroute_common.settings import AgentSettings, load
from splitroute_engine import activity
from splitroute_engine.decide import INPUT_TYPES, decide
from splitroute_engine.post import Postmark
from splitroute_engine.preview import preview
from splitroute_engine.turn import Answer, Output
from splitroute_schemas import topics
from splitroute_schemas.calls import REFUND_CALLS, Call
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.events import CommandResult, PayeeAccount, PaymentEvent
from splitroute_schemas.messages import Message
from splitroute_schemas.news import GatewayNews, TimerFired
from splitroute_schemas.operations import Activity, Preview

_EVENTS = Counter("splitroute_events", "Events decided, replays included", ["name"])
_WEBHOOK_SECONDS = Histogram(
    "splitroute_webhook_to_decision_seconds",
    "From Kafka's taking a webhook to the engine's decision on it",
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300),
)


class Engine(Job):
    service = "split-engine"
    source = topics.INBOX
    changelog = topics.ENGINE_STATE
    parks = True
    pace = paces.DECISIONS

    def __init__(self, producer: Producer, live: LiveSettings) -> None:
        self._live = live
        self._producer = producer
        self._inputs = Decoder(*INPUT_TYPES, Preview)
        self._activity: list[Activity] = []
        self._decided: list[dict[str, Any]] = []
        self._notes = WeakKeyDictionary[Shard, activity.Notes]()
        self._postmarks = WeakKeyDictionary[Shard, Postmark]()

    def apply(self, shard: Shard, state: bytes, record: Input) -> Step:
        key, given = record.key.decode(), self._inputs.decode(record.value)
        if isinstance(given, Preview):
            decision = preview(key, state, given, record.timestamp_ms)
        else:
            decision = decide(key, state, given, record.timestamp_ms)
            if state or decision.state:
                self._activity.extend(activity.noted(key, record, given, decision.outputs))
        outgoing, names = [], []
        for output in decision.outputs:
            if isinstance(output, PaymentEvent):
                names.append(output.name)
            elif isinstance(output, Message):
                self._postmarks.setdefault(shard, Postmark(shard.partition)).stamp(output, shard.next_offset)
            outgoing.append(_addressed(record.key, output))
        if names:
            self._decided.append(
                {"input": type(given).__name__, "events": names, "offset": record.offset, **about(key)}
            )
        if isinstance(given, GatewayNews):
            _WEBHOOK_SECONDS.observe(max(0, now_ms() - record.timestamp_ms) / 1000)
        if tracing.on:
            tracing.note({"splitroute.input": type(given).__name__, "splitroute.events": names})
        return Step(decision.state, decision.due_ms, outgoing)

    def resumed(self, record: Input, *, still_parked: bool) -> None:
        self._activity.append(activity.resumed(record, still_parked=still_parked))

    def gathered(self, shard: Shard, *, saving: bool) -> Iterable[Outgoing]:
        if self._decided:
            _report(self._decided)
            self._decided = []
        notes = self._notes.setdefault(shard, activity.Notes(shard.partition))
        notes.add(self._activity)
        self._activity.clear()
        return notes.take() if saving or notes.is_due else ()

    def ring(self, shard: Shard, key: bytes, now_ms: int) -> None:
        if self._live.caught_up.is_set():  # otherwise it rings again
            timer = TimerFired(at_ms=now_ms, gate=self._live.gate)
            self._producer.send(Outgoing(topics.INBOX, key, encode(timer), shard.partition))


def _report(decided: list[dict[str, Any]]) -> None:
    log.info("decided", each=decided)
    for name, count in collections.Counter(name for line in decided for name in line["events"]).items():
        _EVENTS.labels(name).inc(count)


def _addressed(key: bytes, output: Output) -> Outgoing:
    if isinstance(output, PaymentEvent):
        return Outgoing(topics.PAYMENT_EVENTS, key, encode(output))
    if isinstance(output, Answer):
        caller = output.caller
        if caller.command_id:
            return Outgoing(topics.COMMAND_RESULTS, key, encode(_result(key.decode(), output)))
        return Outgoing(topics.REPLIES, caller.request_id.encode(), encode(output.reply), caller.reply_partition)
    if isinstance(output, Call):
        lane = topics.REFUND_COMMANDS if isinstance(output, REFUND_CALLS) else topics.TRANSFER_COMMANDS
        return Outgoing(lane, key, encode(output))
    if isinstance(output, Message):
        return Outgoing(topics.INBOX, output.to.encode(), encode(output))
    return Outgoing(topics.PAYEE_ACCOUNTS if isinstance(output, PayeeAccount) else topics.STRAYS, key, encode(output))


def _result(order_id: str, answer: Answer) -> CommandResult:
    reply = answer.reply
    return CommandResult(
        id=answer.caller.command_id,
        order_id=order_id,
        outcome=answer.outcome,
        code=reply.code,
        message=reply.message,
        field=reply.field,
    )


@asynccontextmanager
async def service(host: Host) -> AsyncIterator[None]:
    settings = load(AgentSettings)
    producer = Producer(host, settings, pace=paces.AT_ONCE)  # its input is already gathered
    async with DurableAgent(host, settings, Engine(producer, LiveSettings(host, settings)), producer).running():
        yield
