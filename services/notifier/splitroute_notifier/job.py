"""Queues what each event calls for in its key's outbox, and works the outboxes off apart from the stream."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from splitroute_common.clock import now_ms
from splitroute_common.durable.job import Input, Job, Step
from splitroute_common.durable.room import Room
from splitroute_common.durable.shard import Shard
from splitroute_common.host import Host
from splitroute_common.kafka import paces
from splitroute_common.signed import NotDelivered, SignedEndpoint
from splitroute_notifier import outbox, rules
from splitroute_notifier.admins import forwarded
from splitroute_notifier.channels.base import Refused, Skipped, TryLater
from splitroute_notifier.fates import Fates
from splitroute_notifier.lane import Lane
from splitroute_notifier.outbox import Item, Message, Outbox, Webhook
from splitroute_notifier.settings import NotifierSettings
from splitroute_notifier.webhooks import Unreachable, send_webhook
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.state import pack, unpack

if TYPE_CHECKING:
    from splitroute_notifier.courier import Courier

_SENDERS = {"webhook": 64, "push": 32, "topic": 16, "email": 8, "sms": 8}
# Every sender at once may rewrite an outbox up to this size without asking for room.
_SMALL_OUTBOX_BYTES = 32_000


class _Retry(NamedTuple):
    """`unreachable` is the reason, if the key's other webhooks need not be tried just now."""

    wait_ms_min: int = 0
    unreachable: str = ""


class Notifier(Job):
    service = "notifier"
    source = topics.PAYMENT_EVENTS
    changelog = topics.NOTIFIER_STATE
    pace = paces.NOTICES
    # An outbox holds every event that the platform has not taken, and saving one takes several copies of it.
    unsaved_bytes_max = 1 << 20
    fetch_bytes_max = 256 << 10

    def __init__(
        self,
        host: Host,
        settings: NotifierSettings,
        fates: Fates,
        platform: SignedEndpoint | None,
        courier: "Courier | None",
    ) -> None:
        self._host = host
        self._settings = settings
        self._fates = fates
        self._platform = platform
        self._courier = courier
        self._wanted = settings.wanted_events()
        self._events = Decoder(PaymentEvent)
        self._lanes = {channel: Lane() for channel in _SENDERS}
        self._stopping = False
        self.has_large_states = platform is not None or courier is not None

    def start_senders(self, room: Room) -> None:
        for channel, senders in _SENDERS.items():
            for _ in range(senders):
                self._host.spawn(self._lanes[channel].serve(partial(self._work_off, channel, room)))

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
        after, packed, dropped = outbox.trimmed(after)
        for item in dropped:
            self._fates.report(event.key, item, "failed", "too many are waiting")
        self._start(shard, record.key, after, now_ms())
        return Step(packed, after.due_ms, [forwarded(event)] if to_admins else ())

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
            if all(lane.is_idle for lane in self._lanes.values()):
                break
            await asyncio.sleep(0.05)
        self._fates.flush()

    def _start(self, shard: Shard, key: bytes, state: Outbox, now_ms: int) -> None:
        for channel in {item.channel for item in state.items if item.due_ms <= now_ms}:
            self._lanes[channel].admit(shard, key)

    async def _work_off(self, channel: str, room: Room, shard: Shard, key: bytes) -> None:
        """Holds only the item while it waits, since an outbox can be large."""
        await room.make()
        item, is_small = _first_due(shard, key, channel) if shard.owned else (None, True)
        while item and shard.owned and not self._stopping:
            retry = await self._attempt(self._lanes[channel], key.decode(), item)
            if not is_small:
                await room.make()
            item = self._end_attempt(shard, key, item, retry)

    def _end_attempt(self, shard: Shard, key: bytes, item: Item, retry: _Retry | None) -> Item | None:
        """Returns what is due next on the same channel."""
        state = _unpacked(shard.state(key))  # other lanes and new events may have changed it meanwhile
        if retry is None:
            state = outbox.without(state, item)
        else:
            state = outbox.postponed(state, item, now_ms(), self._first_retry_ms(item), retry.wait_ms_min)
            for other in outbox.due_with_tries_left(state, now_ms()) if retry.unreachable else ():
                self._fates.report(key.decode(), other, "retrying", retry.unreachable)
                state = outbox.postponed(state, other, now_ms(), self._first_retry_ms(other))
        shard.update(key, pack(state), state.due_ms, now_ms())
        return outbox.next_due(state, item.channel, now_ms())

    async def _attempt(self, lane: Lane, key: str, item: Item) -> _Retry | None:
        """None if there is to be no other attempt."""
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
            if isinstance(reason, TryLater) and not is_final:
                return _Retry(wait_ms_min=reason.wait_ms_min)
            if not is_final:
                return _Retry(unreachable=str(reason) if isinstance(reason, Unreachable) else "")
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


def _first_due(shard: Shard, key: bytes, channel: str) -> tuple[Item | None, bool]:
    """And whether the outbox is small."""
    state = shard.state(key)
    return outbox.next_due(_unpacked(state), channel, now_ms()), len(state) <= _SMALL_OUTBOX_BYTES


def _unpacked(state: bytes) -> Outbox:
    return unpack(state, Outbox) if state else Outbox()
