"""Makes known what became of each notice: on the timeline, in the metrics, and as an alert if it was given up."""

import asyncio
from typing import Literal

from prometheus_client import Counter

from splitroute_common.alerts import to_ledger
from splitroute_common.clock import now_ms
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.logs import about, log
from splitroute_notifier.outbox import Item, Webhook
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.news import Alert
from splitroute_schemas.operations import Activities, Activity

Outcome = Literal["sent", "retrying", "failed", "skipped"]

ATTEMPTS = Counter("splitroute_notices", "Attempts to notify, by outcome", ["channel", "outcome"])
_METRIC_OUTCOMES = {"sent": "delivered", "retrying": "failed", "failed": "failed", "skipped": "skipped"}
_GATHER_S = 0.2
_BATCH_ENTRIES_MAX = 500


class Fates:
    def __init__(self, producer: Producer) -> None:
        self._producer = producer
        self._entries: list[Activity] = []

    def report(self, key: str, item: Item, outcome: Outcome, reason: str = "") -> None:
        ATTEMPTS.labels(item.channel, _METRIC_OUTCOMES[outcome]).inc()
        if isinstance(item, Webhook):
            if outcome == "sent" and not item.failures:
                return
            name, way, alert_id = item.event.name, "platform by webhook", str(item.event.sequence)
        else:
            name, alert_id = item.notice.name, item.id
            way = f"{_role(item.notice.to)} by {'push' if item.channel == 'topic' else item.channel}"
        if outcome in ("retrying", "failed"):
            log.warning("notice_not_delivered", notice=item.id, error=reason, **about(key))
        if outcome == "failed":
            self.given_up(f"notifier/{key}/{alert_id}", key, f"gave up sending {name} to the {way}: {reason}")
        self.note(key, item.id, name, outcome, f"{way}: {reason}" if reason else way)

    def given_up(self, alert_id: str, key: str, message: str) -> None:
        alert = Alert(id=alert_id, name="notification_failed", key=key, at_ms=now_ms(), message=message)
        self._producer.send(to_ledger(alert))

    def note(self, key: str, notice_id: str, name: str, outcome: Outcome, detail: str) -> None:
        if not self._entries:
            asyncio.get_running_loop().call_later(_GATHER_S, self.flush)
        self._entries.append(
            Activity(key=key, id=notice_id, at_ms=now_ms(), kind="notice", name=name, outcome=outcome, detail=detail)
        )
        if len(self._entries) >= _BATCH_ENTRIES_MAX:
            self.flush()

    def flush(self) -> None:
        entries, self._entries = self._entries, []
        if entries:
            self._producer.send(Outgoing(topics.ACTIVITY, entries[0].key.encode(), encode(Activities(entries=entries))))


def _role(to: str) -> str:
    group, slash, _ = to.partition("/")
    return group.removesuffix("s") if slash else group
