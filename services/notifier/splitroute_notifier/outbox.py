"""What is still to be sent about one order or payee, and when. Pure: the service supplies the time."""

from msgspec.structs import replace

from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.policy import DAY_MS
from splitroute_schemas.record import Record
from splitroute_schemas.state import pack

# Multiples of the first wait. From five seconds: 15 s, 30 s, 5 and 30 minutes, then 2 to 24 hours; three days in all.
_RETRY_STEPS = (1, 3, 6, 60, 360, 1440, 3600, 7200, 10_080, 14_400, 17_280)
# As long as the inbox is kept: nothing older can be replayed, so nothing older can be repeated.
_REMEMBER_MS = 30 * DAY_MS
# An outbox is saved as one Kafka record, and a busy payee's grows for as long as the platform is down.
BYTES_MAX = 900_000


class Notice(Record, kw_only=True):
    event: PaymentEvent
    due_ms: int
    failures: int = 0


class Outbox(Record, kw_only=True):
    """Events up to `last_sequence` have been seen, so one that comes again is dropped."""

    last_sequence: int = 0
    last_seen_ms: int = 0
    notices: list[Notice] = []

    @property
    def due_ms(self) -> int:
        return min((notice.due_ms for notice in self.notices), default=self.last_seen_ms + _REMEMBER_MS)


def queued(outbox: Outbox, event: PaymentEvent, now_ms: int) -> Outbox:
    if event.sequence <= outbox.last_sequence:
        return outbox
    notices = [*outbox.notices, Notice(event=event, due_ms=now_ms)]
    return Outbox(last_sequence=event.sequence, last_seen_ms=now_ms, notices=notices)


def trimmed(outbox: Outbox) -> tuple[Outbox, list[Notice]]:
    """An outbox that can be saved, and the oldest notices, which had to go for that."""
    excess, dropped = len(pack(outbox)) - BYTES_MAX, 0
    while excess > 0:
        excess -= len(pack(outbox.notices[dropped]))
        dropped += 1
    return replace(outbox, notices=outbox.notices[dropped:]), outbox.notices[:dropped]


def without(outbox: Outbox, notice: Notice) -> Outbox:
    return replace(outbox, notices=[n for n in outbox.notices if n.event.sequence != notice.event.sequence])


def is_last_try(notice: Notice) -> bool:
    return notice.failures >= len(_RETRY_STEPS)


def postponed(outbox: Outbox, notice: Notice, now_ms: int, first_retry_ms: int) -> Outbox:
    """Each notice waits by itself, so one that the platform cannot take holds up no other."""
    later = replace(
        notice, failures=notice.failures + 1, due_ms=now_ms + first_retry_ms * _RETRY_STEPS[notice.failures]
    )
    return replace(outbox, notices=[later if n.event.sequence == notice.event.sequence else n for n in outbox.notices])
