"""Stores events, their postings and the newest snapshots. Storing an identical event again changes nothing."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from splitroute_ledger.outline import outline_of
from splitroute_ledger.postgres import columns
from splitroute_schemas.events import PaymentEvent

_INSERT_EVENTS = text("""
    INSERT INTO events (key, sequence, name, at, amount_paise, reference, alert, details, digest)
    SELECT key, sequence, name, to_timestamp(0) + at_ms * interval '1 ms', amount_paise, reference, alert,
           details::jsonb, digest
    FROM unnest(
        :key ::text[], :sequence ::int[], :name ::text[], :at_ms ::bigint[], :amount_paise ::bigint[],
        :reference ::text[], :alert ::bool[], :details ::text[], :digest ::bytea[]
    ) AS new (key, sequence, name, at_ms, amount_paise, reference, alert, details, digest)
    ON CONFLICT DO NOTHING
""")
_FIND_CONFLICTS = text("""
    SELECT place - 1
    FROM unnest(:key ::text[], :sequence ::int[], :digest ::bytea[])
        WITH ORDINALITY AS new (key, sequence, digest, place)
    WHERE digest <> (SELECT digest FROM events WHERE key = new.key AND sequence = new.sequence)
""")
# A fact of a closed day keeps its time, and is posted to the first open one. No day closes until we commit.
_INSERT_POSTINGS = text("""
    WITH open AS MATERIALIZED (SELECT first_open_day() AS day)
    INSERT INTO postings (key, sequence, line, account, party, amount_paise, at, moved_to)
    SELECT key, sequence, line, account, party, amount_paise, at,
        CASE WHEN (at AT TIME ZONE INTERVAL '+05:30')::date < open.day THEN open.day END
    FROM unnest(
        :key ::text[], :sequence ::int[], :line ::smallint[], :account ::text[], :party ::text[],
        :amount_paise ::bigint[], :at_ms ::bigint[]
    ) AS new (key, sequence, line, account, party, amount_paise, at_ms),
        LATERAL (SELECT to_timestamp(0) + at_ms * interval '1 ms' AS at) happened, open
    ON CONFLICT DO NOTHING
""")
_ADVANCE_SNAPSHOTS = text("""
    INSERT INTO snapshots (key, sequence, snapshot, outline, outline_sequence)
    SELECT *, sequence
    FROM unnest(:key ::text[], :sequence ::int[], :snapshot ::text[], :outline ::text[]) AS new (key, sequence)
    ON CONFLICT (key) DO UPDATE SET sequence = excluded.sequence, snapshot = excluded.snapshot,
        outline = excluded.outline, outline_sequence = excluded.outline_sequence
    WHERE snapshots.sequence < excluded.sequence
""")

_canonical = msgspec.msgpack.Encoder(order="deterministic").encode
_json = msgspec.json.encode


class Booked(NamedTuple):
    """`agreed` are the new events and identical repeats. `conflicting` differ from the stored event with their id."""

    new_count: int
    agreed: Sequence[PaymentEvent]
    conflicting: Sequence[PaymentEvent]


async def book(connection: AsyncConnection, events: Sequence[PaymentEvent]) -> Booked:
    if not events:
        return Booked(0, (), ())
    booked = await _insert_events(connection, events)
    await _insert_postings(connection, booked.agreed)
    await _advance_snapshots(connection, booked.agreed)
    return booked


def digest_of(event: PaymentEvent) -> bytes:
    """Of the content, not the encoding, so that a replay under a newer schema is not taken for a conflict."""
    postings = [(posting.account, posting.party, posting.amount_paise) for posting in event.postings]
    headline = (event.name, event.at_ms, event.amount_paise, event.reference, event.alert)
    return hashlib.sha256(_canonical((headline, event.details, postings, event.snapshot))).digest()[:16]


async def _insert_events(connection: AsyncConnection, events: Sequence[PaymentEvent]) -> Booked:
    rows = [
        (
            e.key,
            e.sequence,
            e.name,
            e.at_ms,
            e.amount_paise,
            e.reference,
            e.alert,
            _json(e.details).decode(),
            digest_of(e),
        )
        for e in events
    ]
    arrays = columns("key sequence name at_ms amount_paise reference alert details digest", rows)
    new_count = (await connection.execute(_INSERT_EVENTS, arrays)).rowcount
    if new_count == len(events):
        return Booked(new_count, events, ())
    places = set(await connection.scalars(_FIND_CONFLICTS, arrays))
    agreed = [event for place, event in enumerate(events) if place not in places]
    return Booked(new_count, agreed, [events[place] for place in places])


async def _insert_postings(connection: AsyncConnection, events: Sequence[PaymentEvent]) -> None:
    rows = [
        (event.key, event.sequence, line, posting.account, posting.party, posting.amount_paise, event.at_ms)
        for event in events
        for line, posting in enumerate(event.postings, 1)
    ]
    if rows:
        await connection.execute(_INSERT_POSTINGS, columns("key sequence line account party amount_paise at_ms", rows))


async def _advance_snapshots(connection: AsyncConnection, events: Sequence[PaymentEvent]) -> None:
    newest: dict[str, PaymentEvent] = {}
    for event in events:
        if event.snapshot and event.sequence >= newest.get(event.key, event).sequence:
            newest[event.key] = event
    if newest:
        rows = [(event.key, event.sequence, event.snapshot, outline_of(event.snapshot)) for event in newest.values()]
        await connection.execute(_ADVANCE_SNAPSHOTS, columns("key sequence snapshot outline", rows))
