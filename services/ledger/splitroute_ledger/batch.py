"""Sorts Kafka's records into what the ledger stores. One that cannot be accepted becomes an alert."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from splitroute_common.clock import now_ms
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, UnreadableRecord
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.news import Alert, GatewayNews
from splitroute_schemas.operations import Activities, Activity

# The year 10000. PostgreSQL would store later times, and Python could not read them back.
_TIME_MS_MAX = 253_402_300_800_000

_DECODERS: dict[str, Decoder[PaymentEvent | GatewayNews | Alert | Activities]] = {
    topics.PAYMENT_EVENTS.name: Decoder(PaymentEvent),
    topics.STRAYS.name: Decoder(GatewayNews, Alert),
    topics.ACTIVITY.name: Decoder(Activities),
}


class Fetched(NamedTuple):
    """A record from Kafka. `topic` is without the installation's prefix."""

    topic: str
    partition: int
    offset: int
    written_ms: int
    value: bytes | None
    key: bytes | None = None
    trace: str = ""


class Stray(NamedTuple):
    """`key` is the order that the webhook's notes name, if they name one, and otherwise a Razorpay id."""

    news: GatewayNews
    received_ms: int
    key: str = ""


@dataclass
class Batch:
    events: list[PaymentEvent] = field(default_factory=list)
    strays: list[Stray] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    activity: list[Activity] = field(default_factory=list)


def sort_out(records: Sequence[Fetched]) -> Batch:
    batch = Batch()
    for record in records:
        try:
            content = _DECODERS[record.topic].decode(record.value)
        except UnreadableRecord as error:
            batch.alerts.append(rejection(record, "record_unreadable", str(error)))
            continue
        if isinstance(content, GatewayNews):
            batch.strays.append(Stray(content, record.written_ms, (record.key or b"").decode(errors="replace")))
        elif isinstance(content, Activities):
            batch.activity += (entry for entry in content.entries if 0 <= entry.at_ms < _TIME_MS_MAX)
        elif not 0 <= content.at_ms < _TIME_MS_MAX:
            batch.alerts.append(rejection(record, "record_unstorable", "its time is out of range"))
        elif isinstance(content, Alert):
            batch.alerts.append(content)
        elif content.postings and (excess_paise := sum(posting.amount_paise for posting in content.postings)):
            reason = f"its postings sum to {excess_paise} paise"
            batch.alerts.append(rejection(record, "postings_unbalanced", reason, content.key))
        else:
            batch.events.append(content)
    return batch


def rejection(record: Fetched, name: str, reason: str, key: str = "") -> Alert:
    return Alert(
        id=f"{name}:{record.topic}:{record.partition}:{record.offset}",
        name=name,
        key=key,
        at_ms=now_ms(),
        message=f"Left out topic {record.topic}, partition {record.partition}, offset {record.offset}: {reason}",
    )
