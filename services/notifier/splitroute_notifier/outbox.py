"""What is still to be sent about one order or payee, and when. Pure: the service supplies the time."""

from collections.abc import Callable, Sequence

from msgspec import field
from msgspec.structs import replace

from splitroute_notifier import rules
from splitroute_notifier.kinds import KINDS, Channel
from splitroute_notifier.notice import Notice
from splitroute_notifier.rules import Memory
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.policy import DAY_MS
from splitroute_schemas.record import Record
from splitroute_schemas.state import pack

# Multiples of the first wait. From five seconds: 15 s, 30 s, 5 and 30 minutes, then 2 to 24 hours; three days in all.
_WEBHOOK_STEPS = (1, 3, 6, 60, 360, 1440, 3600, 7200, 10_080, 14_400, 17_280)
# People wait less patiently. The last, 15 minutes, repeats until the notice expires.
_MESSAGE_STEPS = (1, 3, 6, 12, 12, 24, 60, 60, 180)
# As long as the inbox is kept: nothing older can be replayed, so nothing older can be repeated.
_REMEMBER_MS = 30 * DAY_MS
# As long as the engine keeps an order, since a refund may come late.
_REMEMBER_CONTACTS_MS = 200 * DAY_MS
# An outbox is saved as one Kafka record, and a busy payee's grows for as long as the platform is down.
BYTES_MAX = 900_000
MESSAGES_MAX = 100


class Webhook(Record, kw_only=True):
    event: PaymentEvent
    due_ms: int
    failures: int = 0

    @property
    def id(self) -> str:
        return f"webhook/{self.event.sequence}"

    @property
    def channel(self) -> str:
        return "webhook"


class Message(Record, kw_only=True):
    """One notice on one channel. One that is `overtaken` is no longer true, and is not tried again."""

    notice: Notice
    channel: Channel
    due_ms: int
    failures: int = 0
    overtaken: bool = False

    @property
    def id(self) -> str:
        return f"{self.notice.id}/{self.channel}"

    @property
    def expires_ms(self) -> int:
        return self.notice.at_ms + KINDS[self.notice.name].lifetime_ms


Item = Webhook | Message


class Outbox(Record, kw_only=True):
    """Events up to `last_sequence` have been seen, so one that comes again is dropped."""

    last_sequence: int = 0
    last_seen_ms: int = 0
    webhooks: list[Webhook] = field(default_factory=list, name="notices")
    messages: list[Message] = []
    memory: Memory = field(default_factory=Memory)

    @property
    def items(self) -> list[Item]:
        return [*self.webhooks, *self.messages]

    @property
    def due_ms(self) -> int:
        forget_ms = self.last_seen_ms + (_REMEMBER_CONTACTS_MS if self.memory.contacts_ref else _REMEMBER_MS)
        return min((item.due_ms for item in self.items), default=forget_ms)


def queued(
    outbox: Outbox,
    event: PaymentEvent,
    now_ms: int,
    *,
    as_webhook: bool = True,
    channels_for: Callable[[str], Sequence[Channel]] | None = None,
) -> Outbox:
    if event.sequence <= outbox.last_sequence:
        return outbox
    after = replace(outbox, last_sequence=event.sequence, last_seen_ms=now_ms)
    if as_webhook:
        after.webhooks = [*outbox.webhooks, Webhook(event=event, due_ms=now_ms)]
    if channels_for and rules.concerns(outbox.memory, event):
        after.memory, notices = rules.follow(outbox.memory, event)
        untrue = rules.overtaken([message.notice for message in outbox.messages], event)
        after.messages = [
            *(replace(m, overtaken=True) if m.notice.id in untrue else m for m in outbox.messages),
            *(Message(notice=n, channel=channel, due_ms=now_ms) for n in notices for channel in channels_for(n.name)),
        ]
    return after


def trimmed(outbox: Outbox) -> tuple[Outbox, bytes, list[Item]]:
    """An outbox that can be saved, its bytes, and the oldest items, which had to go for that."""
    kept = replace(outbox, messages=outbox.messages[-MESSAGES_MAX:])
    packed = pack(kept)
    excess, dropped = len(packed) - BYTES_MAX, 0
    while excess > 0:
        excess -= len(pack(outbox.webhooks[dropped]))
        dropped += 1
    kept.webhooks = outbox.webhooks[dropped:]
    return kept, pack(kept) if dropped else packed, [*outbox.webhooks[:dropped], *outbox.messages[:-MESSAGES_MAX]]


def next_due(outbox: Outbox, channel: str, now_ms: int) -> Item | None:
    due = (item for item in outbox.items if item.channel == channel and item.due_ms <= now_ms)
    return min(due, key=lambda item: item.due_ms, default=None)


def without(outbox: Outbox, item: Item) -> Outbox:
    if isinstance(item, Webhook):
        return replace(outbox, webhooks=[w for w in outbox.webhooks if w.event.sequence != item.event.sequence])
    return replace(outbox, messages=[m for m in outbox.messages if m.id != item.id])


def is_last_try(item: Item) -> bool:
    """A message has no last try: it expires."""
    return isinstance(item, Webhook) and item.failures >= len(_WEBHOOK_STEPS)


def due_with_tries_left(outbox: Outbox, now_ms: int) -> list[Webhook]:
    return [webhook for webhook in outbox.webhooks if webhook.due_ms <= now_ms and not is_last_try(webhook)]


def message_wait_ms(failures: int, first_retry_ms: int) -> int:
    return first_retry_ms * _MESSAGE_STEPS[min(failures, len(_MESSAGE_STEPS) - 1)]


def postponed(outbox: Outbox, item: Item, now_ms: int, first_retry_ms: int, wait_ms_min: int = 0) -> Outbox:
    """Each item waits by itself, so one that cannot be delivered holds up no other."""
    failures = item.failures + 1
    if isinstance(item, Webhook):
        later = replace(item, failures=failures, due_ms=now_ms + first_retry_ms * _WEBHOOK_STEPS[item.failures])
        webhooks = [later if w.event.sequence == item.event.sequence else w for w in outbox.webhooks]
        return replace(outbox, webhooks=webhooks)
    due_ms = min(now_ms + max(message_wait_ms(item.failures, first_retry_ms), wait_ms_min), item.expires_ms)
    messages = [replace(m, failures=failures, due_ms=due_ms) if m.id == item.id else m for m in outbox.messages]
    return replace(outbox, messages=messages)
