"""Writes a batch of records and the position after it, in one transaction."""

import time
from collections.abc import Callable, Sequence

from splitroute_common import tracing
from splitroute_common.clock import now_ms
from splitroute_common.kafka.producer import Outgoing
from splitroute_common.logs import about, log
from splitroute_ledger import metrics
from splitroute_ledger.activity import store_activity
from splitroute_ledger.alerts import for_admins, raised_by, store_alerts
from splitroute_ledger.batch import Batch, Fetched, rejection, sort_out
from splitroute_ledger.books import book
from splitroute_ledger.matching import Kept, match
from splitroute_ledger.payouts import store_payouts_and_disputes
from splitroute_ledger.positions import Partition, advance_positions
from splitroute_ledger.postgres import Postgres, Unstorable
from splitroute_ledger.settlements import store_settlements
from splitroute_schemas import topics
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.news import Alert


class Store:
    def __init__(self, postgres: Postgres, on_routes: Callable[[], None], send: Callable[[Outgoing], None]) -> None:
        self._postgres = postgres
        self._on_routes = on_routes
        self._send = send

    async def write(self, records: Sequence[Fetched], positions: dict[Partition, int]) -> None:
        """Moves `positions` on as records are committed. A refused batch is halved until the culprit is alone."""
        try:
            await self._commit(sort_out(records), records, positions)
        except Unstorable as error:
            if len(records) == 1:
                alert = rejection(records[0], "record_unstorable", f"PostgreSQL refused it with {error}")
                await self._commit(Batch(alerts=[alert]), records, positions)
            else:
                middle = len(records) // 2
                await self.write(records[:middle], positions)
                await self.write(records[middle:], positions)

    async def _commit(self, batch: Batch, records: Sequence[Fetched], positions: dict[Partition, int]) -> None:
        reached = {(record.topic, record.partition): record.offset + 1 for record in records}
        began_ns = time.time_ns()
        with metrics.BATCH_SECONDS.time():
            async with self._postgres.transaction() as connection:
                await advance_positions(connection, positions, reached)
                booked = await book(connection, batch.events)
                alerts = await store_alerts(connection, batch.alerts + raised_by(booked))
                await store_activity(connection, batch.activity)
                await store_payouts_and_disputes(connection, booked.agreed)
                await store_settlements(connection, batch.strays)
                matched = await match(connection, booked.agreed, batch.strays)
        positions.update(reached)
        if matched.route_count:
            self._on_routes()
        metrics.RECORDS.inc(len(records))
        metrics.EVENTS.inc(booked.new_count)
        if booked.new_count == len(batch.events):  # a batch with repeats is a replay, which would report old waits
            _time_captures(batch.events)
        if tracing.on:
            _trace(records, began_ns)
        for record in for_admins(alerts):
            self._send(record)
        _announce(alerts, matched.kept)


def _time_captures(events: Sequence[PaymentEvent]) -> None:
    for event in events:
        if event.name == "payment_captured":
            metrics.CAPTURE_SECONDS.observe(max(0, now_ms() - event.at_ms) / 1000)


def _trace(records: Sequence[Fetched], began_ns: int) -> None:
    """One transaction serves many traces, so each is given a span as long as the whole of it."""
    for topic, parent, key in {(record.topic, record.trace, record.key or b"") for record in records if record.trace}:
        with tracing.span(f"store {topic}", "CONSUMER", parent, began_ns=began_ns):
            if topic == topics.PAYMENT_EVENTS.name:
                tracing.concerns(key.decode(errors="replace"))


def _announce(alerts: Sequence[Alert], kept: Sequence[Kept]) -> None:
    for alert in alerts:
        metrics.count_alert(alert.name)
        log.error("alert", name=alert.name, alert_id=alert.id, **(about(alert.key) if alert.key else {}))
    for news, is_foreign in kept:
        details = {"event_id": news.event_id, "name": news.event, "gateway_ids": news.owner_ids()}
        if is_foreign:
            metrics.WEBHOOKS_FOREIGN.inc()
            log.info("webhook_foreign", **details)
        else:
            metrics.WEBHOOKS_KEPT.inc()
            log.warning("webhook_unmatched", **details)
