"""Closes attention items whose cause is gone, and deletes what is past keeping. Any number of replicas may do both."""

import asyncio
from functools import partial

import msgspec
from sqlalchemy import text

from splitroute_common.logs import log
from splitroute_common.waiting import wait_for
from splitroute_ledger.activity import close_cleared
from splitroute_ledger.causes import IS_GONE, Standing
from splitroute_ledger.chores import work_off
from splitroute_ledger.postgres import Postgres

_REVIEW_EVERY_S = 1
# Finds what a crashed replica left.
_IDLE_REVIEW_AFTER_S = 10
_PRUNE_EVERY_S = 3600

_REVIEWS_PER_ROUND = 500
_DELETES_PER_ROUND = 5000

# A batch that brings a newer snapshot waits for this lock, and then asks for another review.
_TAKE = text(f"""
    UPDATE attention SET needs_review = false
    WHERE id = ANY(ARRAY(
        SELECT id FROM attention WHERE needs_review AND closed_at IS NULL
        ORDER BY id LIMIT {_REVIEWS_PER_ROUND} FOR UPDATE SKIP LOCKED
    ))
    RETURNING id
""")
# A batch can end between an alert and the snapshot that goes with it. The older snapshot says nothing of that alert.
# A whole batch of inputs has one time, so what follows an alert that is itself an event is told by sequence.
# Any other alert has the broker's time, and a timer's event just before it can have a clock that runs ahead.
_STANDINGS = text("""
    SELECT id, item.name, snapshot, history.names, history.later_names
    FROM attention item, LATERAL (SELECT * FROM snapshots WHERE key = item.key OFFSET 0) shown, LATERAL (
        SELECT max(sequence) AS sequence FROM events WHERE key = item.key AND name = item.name
    ) raised, LATERAL (
        SELECT max(sequence) AS sequence, array_agg(name ORDER BY sequence) AS names, coalesce(
            array_agg(name ORDER BY sequence) FILTER (
                WHERE coalesce(sequence > raised.sequence, at > item.last_at + interval '5 minutes')
            ),
            '{}'
        ) AS later_names
        FROM events WHERE key = item.key
    ) history
    WHERE id = ANY(:ids ::bigint[]) AND item.name = ANY(:names ::text[]) AND shown.sequence = history.sequence
""")
_CLOSE = text("UPDATE attention SET closed_at = now() WHERE id = ANY(:ids ::bigint[])")

_OLD = "now() - interval '200 days'"
_PRUNES = (
    *(
        text(f"""
            DELETE FROM {table}
            WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM {table} WHERE at < {_OLD} LIMIT {_DELETES_PER_ROUND} FOR UPDATE SKIP LOCKED
            ))
        """)
        for table in ("activity", "webhook_arrivals", "health_checks")
    ),
    text(f"""
        WITH old AS (
            SELECT digest FROM unmatched_webhooks WHERE is_foreign AND routed_at IS NULL AND received_at < {_OLD}
            LIMIT {_DELETES_PER_ROUND} FOR UPDATE SKIP LOCKED
        ), awaited AS (DELETE FROM webhook_owner_ids WHERE digest = ANY(ARRAY(TABLE old)))
        DELETE FROM unmatched_webhooks WHERE digest = ANY(ARRAY(TABLE old))
    """),
)


async def keep_reviewing(postgres: Postgres, has_stored: asyncio.Event) -> None:
    while True:
        has_stored.clear()
        await work_off(partial(review, postgres))
        await asyncio.sleep(_REVIEW_EVERY_S)
        await wait_for(has_stored, _IDLE_REVIEW_AFTER_S)


async def keep_pruning(postgres: Postgres) -> None:
    while True:
        await work_off(partial(prune, postgres))
        await asyncio.sleep(_PRUNE_EVERY_S)


async def review(postgres: Postgres) -> bool:
    async with postgres.transaction() as connection:
        await close_cleared(connection)
        ids = list(await connection.scalars(_TAKE))
        if ids:
            standings = await connection.execute(_STANDINGS, {"ids": ids, "names": list(IS_GONE)})
            await connection.execute(_CLOSE, {"ids": [item[0] for item in standings if _is_gone(*item[1:])]})
    return len(ids) == _REVIEWS_PER_ROUND


def _is_gone(name: str, snapshot: str, events: list[str], later_events: list[str]) -> bool:
    try:
        return IS_GONE[name](Standing(msgspec.json.decode(snapshot), events, later_events))
    except (msgspec.DecodeError, KeyError, TypeError) as error:  # it stays open, and the books go on
        log.warning("attention_not_reviewed", name=name, error=type(error).__name__)
        return False


async def prune(postgres: Postgres) -> bool:
    async with postgres.transaction() as connection:
        return _DELETES_PER_ROUND in [(await connection.execute(statement)).rowcount for statement in _PRUNES]
