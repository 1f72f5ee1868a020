"""Queues what each event calls for in its key's outbox, and works the outboxes off apart from the stream."""

import asyncio

from splitroute_common.clock import now_ms
from splitroute_common.durable.job import Input, Job, Step
from splitroute_common.durable.shard import Shard
from splitroute_common.host import Host
from splitroute_common.kafka import paces
from splitroute_common.signed import NotDelivered, SignedEndpoint
from splitroute_notifier import outbox, rules
from splitroute_notifier.admins import forwarded
from splitroute_notifier.channels.base import Refused, Skipped, TryLater
from splitroute_notifier.courier import Courier
from splitroute_notifier.fates import Fates
from splitroute_notifier.lane import Lane
from splitroute_notifier.outbox import Item, Message, Outbox, Webhook
from splitroute_notifier.settings import NotifierSettings
from splitroute_notifier.webhooks import send_webhook
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.state import pack, unpack

SENDERS = {"webhook": 64, "push": 32, "topic": 16, "email": 8, "sms": 8}


class Notifier(Job):
    service = "notifier"
    source = topics.PAYMENT_EVENTS
    changelog = topics.NOTIFIER_STATE
    pace = paces.NOTICES

    def __init__(
        self,
        host: Host,
        settings: NotifierSettings,
        fates: Fates,
        platform: SignedEndpoint | None,
        courier: Courier | None,
    ) -> None:
        self._host = host
        self._settings = settings
        self._fates = fates
        self._platform = platform
        self._courier = courier
        self._wanted = settings.wanted_events()
        self._events = Decoder(PaymentEvent)
        self._lanes = {channel: Lane(senders) for channel, senders in SENDERS.items()}
        self._stopping = False

    def apply(self, shard: Shard, state: bytes, record: Input) -> Step:
        if not (self._platform or self._courier):
            return Step()
        event, before = self._events.decode(record.value), _unpacked(state)
        as_webhook = self._platform is not None and (not self._wanted or event.name in self._wanted)
        to_people = self._courier is not None and rules.concerns(before.memory, event)
        to_admins = event.alert and self._settings.fcm_credentials_file is not None
        if event.sequence <= before.last_sequence or not (as_webhook or to_people or to_admins):
            return Step()
        channels_for = self._courier.channels_for if self._courier else None
        after = outbox.queued(before, event, now_ms(), as_webhook=as_webhook, channels_for=channels_for)
        after, dropped = outbox.trimmed(after)
        for item in dropped:
            self._fates.report(event.key, item, "failed", "too many are waiting")
        self._start(shard, record.key, after, now_ms())
        return Step(pack(after), after.due_ms, [forwarded(event)] if to_admins else ())

    def ring(self, shard: Shard, key: bytes, now_ms: int) -> None:
        state = _unpacked(shard.state(key))
        if not state.items:
            shard.update(key, b"", 0, now_ms)
        elif self._platform or self._courier:
            self._start(shard, key, state, now_ms)

    async def finish(self) -> None:
        """Starts nothing more, and gives what is being sent a moment to end, so that a deploy seldom repeats it."""
        self._stopping = True
        for _ in range(100):
            if not any(lane.in_line for lane in self._lanes.values()):
                break
            await asyncio.sleep(0.05)
        self._fates.flush()

    def _start(self, shard: Shard, key: bytes, state: Outbox, now_ms: int) -> None:
        for channel in {item.channel for item in state.items if item.due_ms <= now_ms}:
            if self._lanes[channel].admit(shard, key):
                self._host.spawn(self._work_off(channel, shard, key))

    async def _work_off(self, channel: str, shard: Shard, key: bytes) -> None:
        lane = self._lanes[channel]
        async with lane.senders:
            state = _unpacked(shard.state(key)) if shard.owned else Outbox()
            while shard.owned and not self._stopping and (item := outbox.next_due(state, channel, now_ms())):
                wait_ms_min = await self._attempt(lane, key.decode(), item)
                state = _unpacked(shard.state(key))  # other lanes and new events may have changed it meanwhile
                if wait_ms_min is None:
                    state = outbox.without(state, item)
                else:
                    state = outbox.postponed(state, item, now_ms(), self._first_retry_ms(item), wait_ms_min)
                shard.update(key, pack(state), state.due_ms, now_ms())
        lane.in_line.discard((shard, key))

    async def _attempt(self, lane: Lane, key: str, item: Item) -> int | None:
        """The least wait before another attempt, or None if there is to be none."""
        try:
            if isinstance(item, Message):
                _check_still_wanted(item)
            with lane.attempt():
                await self._send(key, item)
        except Skipped as reason:
            self._fates.report(key, item, "skipped", str(reason))
        except (Refused, TryLater, NotDelivered) as reason:
            is_final = isinstance(reason, Refused) or outbox.is_last_try(item)
            self._fates.report(key, item, "failed" if is_final else "retrying", str(reason))
            if not is_final:
                return reason.wait_ms_min if isinstance(reason, TryLater) else 0
        except Exception as error:  # raised, it would stop every channel on each start, and might log an address
            self._fates.report(key, item, "failed", f"it could not be put together ({type(error).__name__})")
        else:
            self._fates.report(key, item, "sent")
        return None

    async def _send(self, key: str, item: Item) -> None:
        if isinstance(item, Webhook) and self._platform:
            await send_webhook(self._platform, item.event)
        elif isinstance(item, Message) and self._courier:
            await self._courier.send(key, item)
        else:
            raise TryLater("the channel is not configured")

    def _first_retry_ms(self, item: Item) -> int:
        webhook_s, notice_s = self._settings.webhook_first_retry_seconds, self._settings.notice_first_retry_seconds
        return round(1000 * (webhook_s if isinstance(item, Webhook) else notice_s))


def _check_still_wanted(message: Message) -> None:
    if message.overtaken and message.failures:
        raise Skipped("the order has moved on")
    if now_ms() >= message.expires_ms:
        raise Refused("it expired before it could be sent")


def _unpacked(state: bytes) -> Outbox:
    return unpack(state, Outbox) if state else Outbox()
