"""Queues each event in its key's outbox, and works the outboxes off apart from the stream."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx
from prometheus_client import Counter

from splitroute_common.alerts import to_ledger
from splitroute_common.clock import now_ms
from splitroute_common.durable.agent import DurableAgent
from splitroute_common.durable.job import Input, Job, Step
from splitroute_common.durable.shard import Shard
from splitroute_common.host import Host
from splitroute_common.http import http_transport
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.logs import about, log
from splitroute_common.settings import load
from splitroute_common.signed import NotDelivered, SignedEndpoint
from splitroute_notifier import outbox
from splitroute_notifier.outbox import Notice, Outbox
from splitroute_notifier.settings import NotifierSettings
from splitroute_notifier.webhooks import send_webhook
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.news import Alert
from splitroute_schemas.state import pack, unpack

_SENDERS = 64
# Beyond this many keys in line, an outbox is left to its timer, so a slow platform costs disk and not memory.
_KEYS_IN_LINE_MAX = 10_000
_NOTICES = Counter("splitroute_notices", "Attempts to notify, by outcome", ["channel", "outcome"])


class Notifier(Job):
    service = "notifier"
    source = topics.PAYMENT_EVENTS
    changelog = topics.NOTIFIER_STATE
    gather_s_max = 0.25

    def __init__(
        self, host: Host, settings: NotifierSettings, producer: Producer, channel: SignedEndpoint | None
    ) -> None:
        self._host = host
        self._producer = producer
        self._channel = channel
        self._wanted = settings.wanted_events()
        self._first_retry_ms = round(settings.webhook_first_retry_seconds * 1000)
        self._events = Decoder(PaymentEvent)
        self._in_line: set[tuple[Shard, bytes]] = set()
        self._senders = asyncio.Semaphore(_SENDERS)

    def apply(self, shard: Shard, state: bytes, record: Input) -> Step:
        if self._channel is None:
            return Step()
        event = self._events.decode(record.value)
        if self._wanted and event.name not in self._wanted:
            return Step()
        after, dropped = outbox.trimmed(outbox.queued(_unpacked(state), event, now_ms()))
        self.ring(shard, record.key, now_ms())
        return Step(pack(after), after.due_ms, [_given_up(n.event, "too many are waiting") for n in dropped])

    def ring(self, shard: Shard, key: bytes, now_ms: int) -> None:
        if self._channel and (shard, key) not in self._in_line and len(self._in_line) < _KEYS_IN_LINE_MAX:
            self._in_line.add((shard, key))
            self._host.spawn(self._work_off(self._channel, shard, key))

    async def finish(self) -> None:
        """Gives what is being sent a moment to end, so that a deploy seldom repeats a notice."""
        for _ in range(100):
            if not self._in_line:
                return
            await asyncio.sleep(0.05)

    async def _work_off(self, channel: SignedEndpoint, shard: Shard, key: bytes) -> None:
        async with self._senders:
            while shard.owned and (saved := shard.state(key)) and (state := _unpacked(saved)).due_ms <= now_ms():
                if state.notices:
                    after = await self._send(channel, shard, key, min(state.notices, key=lambda n: n.due_ms))
                    shard.update(key, pack(after), after.due_ms, now_ms())
                else:
                    shard.update(key, b"", 0, now_ms())
        self._in_line.discard((shard, key))

    async def _send(self, channel: SignedEndpoint, shard: Shard, key: bytes, notice: Notice) -> Outbox:
        failure, event = "", notice.event
        try:
            await send_webhook(channel, event)
        except NotDelivered as error:
            failure = str(error)
            log.warning("notice_not_delivered", sequence=event.sequence, error=failure, **about(event.key))
        _NOTICES.labels("webhook", "failed" if failure else "delivered").inc()
        state = _unpacked(shard.state(key))  # more may have been queued meanwhile
        if failure and not outbox.is_last_try(notice):
            return outbox.postponed(state, notice, now_ms(), self._first_retry_ms)
        if failure:
            self._producer.send(_given_up(event, failure))
        return outbox.without(state, notice)


def _given_up(event: PaymentEvent, reason: str) -> Outgoing:
    alert = Alert(
        id=f"notifier/{event.key}/{event.sequence}",
        name="notification_failed",
        key=event.key,
        at_ms=now_ms(),
        message=f"gave up sending the webhook for {event.name}: {reason}",
    )
    return to_ledger(alert)


def _unpacked(state: bytes) -> Outbox:
    return unpack(state, Outbox) if state else Outbox()


@asynccontextmanager
async def service(host: Host) -> AsyncIterator[None]:
    settings = load(NotifierSettings)
    producer = Producer(host, settings)
    async with httpx.AsyncClient(transport=http_transport(_SENDERS), timeout=None) as http:
        channel = SignedEndpoint(http, settings.webhook_url, settings) if settings.webhook_url else None
        async with DurableAgent(host, settings, Notifier(host, settings, producer, channel), producer).running():
            yield
