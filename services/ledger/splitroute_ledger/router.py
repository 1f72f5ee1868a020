"""Sends matched webhooks to their order or payee, at least once."""

import asyncio

from sqlalchemy import text

from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.logs import about, log
from splitroute_common.waiting import wait_for
from splitroute_ledger import metrics
from splitroute_ledger.chores import work_off
from splitroute_ledger.postgres import Postgres, columns
from splitroute_schemas import topics

_ROUTES_PER_ROUND_MAX = 1000
# Finds what a crashed replica left, and keeps the readiness probe truthful while nothing else uses the database.
_LOOK_EVERY_S = 5

_UNSENT = text("""
    SELECT route.id, digest, key, event_id, record
    FROM (SELECT * FROM webhook_routes WHERE sent_at IS NULL ORDER BY id LIMIT :limit) route,
        LATERAL (SELECT event_id, record FROM unmatched_webhooks WHERE digest = route.digest OFFSET 0) webhook
    ORDER BY route.id
""")
_MARK_SENT = text("""
    WITH sent AS (UPDATE webhook_routes SET sent_at = now() WHERE id = ANY(:id ::bigint[]) AND sent_at IS NULL)
    UPDATE unmatched_webhooks SET routed_at = coalesce(routed_at, now()) WHERE digest = ANY(:digest ::bytea[])
""")
# Most are matched within a moment, and those leave no trace in the attention queue.
_UNMATCHED = "closed_at IS NULL AND key = '' AND name = 'webhook_unmatched' AND subject = ANY(:event_ids ::text[])"
_CLOSE_ITEMS = text(f"""
    WITH brief AS (DELETE FROM attention WHERE {_UNMATCHED} AND opened_at > now() - interval '1 minute')
    UPDATE attention SET closed_at = now() WHERE {_UNMATCHED} AND opened_at <= now() - interval '1 minute'
""")


class Router:
    """No lock is held while Kafka is awaited, so two replicas may send the same webhook. The engine drops repeats."""

    def __init__(self, postgres: Postgres, producer: Producer) -> None:
        self._postgres = postgres
        self._producer = producer
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        while True:
            self._woken.clear()
            await work_off(self._sent_a_full_round)
            await wait_for(self._woken, _LOOK_EVERY_S)

    async def _sent_a_full_round(self) -> bool:
        return await self.send_round() == _ROUTES_PER_ROUND_MAX

    async def send_round(self) -> int:
        async with self._postgres.transaction() as connection:
            routes = (await connection.execute(_UNSENT, {"limit": _ROUTES_PER_ROUND_MAX})).all()
        if not routes:
            return 0
        for _, _, key, _, record in routes:
            self._producer.send(Outgoing(topics.INBOX, key.encode(), record))
        await self._producer.acknowledged()
        async with self._postgres.transaction() as connection:
            await connection.execute(_MARK_SENT, columns("id digest", [route[:2] for route in routes]))
            await connection.execute(_CLOSE_ITEMS, {"event_ids": [route.event_id for route in routes]})
        metrics.WEBHOOKS_ROUTED.inc(len(routes))
        for _, _, key, event_id, _ in routes:
            log.info("webhook_routed", event_id=event_id, **about(key))
        return len(routes)
