"""Stores each call for a person once."""

from collections.abc import Sequence

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from splitroute_common.clock import now_ms
from splitroute_common.kafka.producer import Outgoing
from splitroute_ledger.books import Booked, digest_of
from splitroute_ledger.postgres import columns
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.news import Alert

# The notifier finds every other alert on the topic that brought it.
_OWN = ("event_conflict", "postings_unbalanced", "record_unreadable", "record_unstorable")

_INSERT = text("""
    INSERT INTO alerts (id, name, key, at, message)
    SELECT id, name, key, to_timestamp(0) + at_ms * interval '1 ms', message
    FROM unnest(:id ::text[], :name ::text[], :key ::text[], :at_ms ::bigint[], :message ::text[])
        AS new (id, name, key, at_ms, message)
    ON CONFLICT DO NOTHING
    RETURNING id
""")


def raised_by(booked: Booked) -> list[Alert]:
    return [*(_flagged(event) for event in booked.agreed if event.alert), *map(_conflict, booked.conflicting)]


async def store_alerts(connection: AsyncConnection, alerts: Sequence[Alert]) -> list[Alert]:
    """Returns those that are new."""
    if not alerts:
        return []
    first_by_id = {alert.id: alert for alert in reversed(alerts)}
    rows = [(alert.id, alert.name, alert.key, alert.at_ms, alert.message) for alert in first_by_id.values()]
    new_ids = await connection.scalars(_INSERT, columns("id name key at_ms message", rows))
    return [first_by_id[new_id] for new_id in new_ids]


def for_admins(alerts: Sequence[Alert]) -> list[Outgoing]:
    return [Outgoing(topics.EVENT_ALERTS, alert.id.encode(), encode(alert)) for alert in alerts if alert.name in _OWN]


def _flagged(event: PaymentEvent) -> Alert:
    return Alert(
        id=f"event:{event.key}:{event.sequence}",
        name=event.name,
        key=event.key,
        at_ms=event.at_ms,
        message=event.details.get("message", ""),
    )


def _conflict(event: PaymentEvent) -> Alert:
    return Alert(
        id=f"event_conflict:{event.key}:{event.sequence}:{digest_of(event).hex()}",
        name="event_conflict",
        key=event.key,
        at_ms=now_ms(),
        message=f"Event {event.sequence} came again, as {event.name}, with other content. The first was kept.",
    )
