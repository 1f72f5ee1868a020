"""Pairs stray webhooks with the orders and payees that hold their Razorpay ids, whichever comes first.

Each half is stored and looks for the other in the same transaction, and leaves a row in `webhook_routes` for
the router. Two open transactions cannot see each other, so a lock puts the two halves in an order: writers of
ids share it, and a writer of webhooks holds it alone.

`OFFSET 0` stops the planner from turning a look-up for each new row into a join over a whole table.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from splitroute_ledger.batch import Stray
from splitroute_ledger.foreign import are_foreign
from splitroute_ledger.postgres import columns
from splitroute_schemas.codec import encode
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.news import GatewayNews

_LOCK_SHARED = text("SELECT pg_advisory_xact_lock_shared(hashtext('splitroute matching'))")
_LOCK_ALONE = text("SELECT pg_advisory_xact_lock(hashtext('splitroute matching'))")
_LEARN_IDS = text("""
    WITH learned AS (
        INSERT INTO gateway_ids (gateway_id, key) SELECT * FROM unnest(:gateway_id ::text[], :key ::text[])
        ON CONFLICT DO NOTHING
        RETURNING gateway_id, key
    )
    INSERT INTO webhook_routes (digest, key)
    SELECT digest, key
    FROM learned, LATERAL (SELECT digest FROM webhook_owner_ids WHERE gateway_id = learned.gateway_id OFFSET 0) waiting
    ON CONFLICT DO NOTHING
""")
_KEEP_WEBHOOKS = text("""
    INSERT INTO unmatched_webhooks (digest, event_id, event, received_at, owner_ids, record, is_foreign)
    SELECT digest, event_id, event, to_timestamp(0) + received_ms * interval '1 ms', owner_ids::jsonb, record,
        is_foreign
    FROM unnest(
        :digest ::bytea[], :event_id ::text[], :event ::text[], :received_ms ::bigint[], :owner_ids ::text[],
        :record ::bytea[], :is_foreign ::boolean[]
    ) AS new (digest, event_id, event, received_ms, owner_ids, record, is_foreign)
    ON CONFLICT DO NOTHING
    RETURNING digest
""")
_AWAIT_OWNERS = text("""
    WITH awaited AS (
        INSERT INTO webhook_owner_ids (gateway_id, digest) SELECT * FROM unnest(:gateway_id ::text[], :digest ::bytea[])
        ON CONFLICT DO NOTHING
        RETURNING gateway_id, digest
    )
    INSERT INTO webhook_routes (digest, key)
    SELECT digest, key
    FROM awaited, LATERAL (SELECT key FROM gateway_ids WHERE gateway_id = awaited.gateway_id OFFSET 0) owners
    ON CONFLICT DO NOTHING
""")


class Kept(NamedTuple):
    news: GatewayNews
    is_foreign: bool


class Matched(NamedTuple):
    kept: Sequence[Kept]
    route_count: int


async def match(connection: AsyncConnection, events: Sequence[PaymentEvent], strays: Sequence[Stray]) -> Matched:
    """Call it last in the transaction, to hold the lock briefly."""
    ids = list({(event.reference, event.key) for event in events if event.reference})
    strays = [stray for stray in strays if not stray.news.settlements or stray.news.owner_ids()]
    if not ids and not strays:
        return Matched((), 0)
    await connection.execute(_LOCK_ALONE if strays else _LOCK_SHARED)
    route_count = 0
    if ids:
        route_count += (await connection.execute(_LEARN_IDS, columns("gateway_id key", ids))).rowcount
    kept = await _keep(connection, strays) if strays else {}
    if awaited := [(gateway_id, digest) for digest, (news, _) in kept.items() for gateway_id in news.owner_ids()]:
        route_count += (await connection.execute(_AWAIT_OWNERS, columns("gateway_id digest", awaited))).rowcount
    return Matched(list(kept.values()), route_count)


async def _keep(connection: AsyncConnection, strays: Sequence[Stray]) -> dict[bytes, Kept]:
    """Stores each webhook as it will be sent on, and returns the new ones by digest."""
    rows, by_digest = [], {}
    for (news, received_ms, _), is_foreign in zip(strays, await are_foreign(connection, strays), strict=True):
        record = encode(msgspec.structs.replace(news, looked_up=True))
        digest = hashlib.sha256(record).digest()[:16]
        by_digest[digest] = Kept(news, is_foreign)
        owner_ids = msgspec.json.encode(news.owner_ids()).decode()
        rows.append((digest, news.event_id, news.event, received_ms, owner_ids, record, is_foreign))
    names = "digest event_id event received_ms owner_ids record is_foreign"
    new = await connection.scalars(_KEEP_WEBHOOKS, columns(names, rows))
    return {digest: by_digest[digest] for digest in new}
