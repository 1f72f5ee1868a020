"""Pushes every alert to the admins: singly while they are few, and summed up in a storm."""

from collections import Counter

from msgspec.structs import replace

from splitroute_common.kafka.producer import Outgoing
from splitroute_common.logs import log
from splitroute_notifier.channels.base import Letter, Refused, Send, TryLater
from splitroute_notifier.fates import ATTEMPTS, Fates, Outcome
from splitroute_notifier.kinds import KINDS
from splitroute_notifier.outbox import message_wait_ms
from splitroute_notifier.wording import Wording
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.events import PaymentEvent, key_field
from splitroute_schemas.news import Alert
from splitroute_schemas.policy import MINUTE_MS

SINGLES_A_MINUTE = 10

_TOPIC, _TYPE = "admin_message", "order_request"
# The alert that a push to the admins has failed is itself never pushed.
_OWN_ALERTS = "notifier-admins/"
_SEEN_MAX = 20_000
_LIFETIME_MS = KINDS["alert"].lifetime_ms


def forwarded(event: PaymentEvent) -> Outgoing:
    alert = Alert(id=f"{event.key}/{event.sequence}", name=event.name, key=event.key, at_ms=event.at_ms, message="")
    return Outgoing(topics.EVENT_ALERTS, alert.id.encode(), encode(alert))


class Admins:
    """Any app that knows a topic's name can subscribe to it, so a push names an alert and leaves out its message."""

    def __init__(self, push: Send, wording: Wording, fates: Fates, first_retry_ms: int) -> None:
        self.waiting: dict[str, Alert] = {}
        self._push = push
        self._wording = wording
        self._fates = fates
        self._first_retry_ms = first_retry_ms
        self._done: dict[str, None] = {}
        self._minute_ends_ms = self._singles_left = self._failures = self._retry_ms = 0

    def add(self, alert: Alert) -> bool:
        is_new = not (alert.id.startswith(_OWN_ALERTS) or alert.id in self._done or alert.id in self.waiting)
        if is_new:
            self.waiting[alert.id] = replace(alert, message="")
        return is_new

    async def push_next(self, now_ms: int) -> bool:
        """Makes one push if one is due, and says whether that left fewer alerts waiting."""
        if not self.waiting or now_ms < self._retry_ms:
            return False
        is_new_minute = now_ms >= self._minute_ends_ms
        if not (is_new_minute or self._singles_left):
            return False
        if stale := [alert for alert in self.waiting.values() if now_ms >= alert.at_ms + _LIFETIME_MS]:
            self._end(stale, "failed", "it expired before it could be sent")
            return True
        alerts = list(self.waiting.values())
        alerts = alerts if is_new_minute and len(alerts) > SINGLES_A_MINUTE else alerts[:1]
        try:
            await self._push(self._letter(alerts))
        except TryLater as reason:
            log.warning("notice_not_delivered", notice="alert", error=str(reason))
            ATTEMPTS.labels("topic", "failed").inc()
            self._note(alerts[:1], "retrying", str(reason))
            self._retry_ms = now_ms + max(message_wait_ms(self._failures, self._first_retry_ms), reason.wait_ms_min)
            self._failures += 1
            return False
        except Refused as reason:
            self._end(alerts, "failed", str(reason))
        else:
            self._end(alerts, "sent", "in a summary" if len(alerts) > 1 else "")
        if is_new_minute:
            self._minute_ends_ms, self._singles_left = now_ms + MINUTE_MS, SINGLES_A_MINUTE
        self._singles_left, self._failures = self._singles_left - 1, 0
        return True

    def _letter(self, alerts: list[Alert]) -> Letter:
        first, data = alerts[0], {"type": _TYPE}
        if len(alerts) == 1:
            about = first.key if "/" in first.key else f"order {first.key}" if first.key else "the system"
            name, values = "alert", {"alert": first.name.replace("_", " "), "about": about}
            data["alert"] = first.name
            if first.key:
                data[key_field(first.key)] = first.key
        else:
            counts = Counter(alert.name.replace("_", " ") for alert in alerts).most_common()
            listed = ", ".join(f"{name}: {count:,}" for name, count in counts)
            name, values = "alert_summary", {"count": f"{len(alerts):,}", "alerts": listed}
        title, body, _ = self._wording.words(name, "topic", values)
        expires_ms = alerts[-1].at_ms + _LIFETIME_MS
        identity = f"{name} {first.id}"
        return Letter(
            identity=identity, name=name, address=_TOPIC, title=title, body=body, expires_ms=expires_ms, data=data
        )

    def _end(self, alerts: list[Alert], outcome: Outcome, reason: str) -> None:
        ATTEMPTS.labels("topic", "delivered" if outcome == "sent" else "failed").inc()
        self._note(alerts, outcome, reason)
        if outcome == "failed":
            message = f"gave up pushing {len(alerts)} of the alerts to the admins: {reason}"
            self._fates.given_up(_OWN_ALERTS + alerts[0].id, "", message)
        for alert in alerts:
            del self.waiting[alert.id]
            self._done[alert.id] = None
        if len(self._done) > _SEEN_MAX:
            self._done = dict.fromkeys(list(self._done)[-_SEEN_MAX // 2 :])

    def _note(self, alerts: list[Alert], outcome: Outcome, reason: str) -> None:
        detail = f"admins by push: {reason}" if reason else "admins by push"
        for alert in alerts:
            if alert.key:
                self._fates.note(alert.key, f"alert/{alert.id}", "alert", outcome, detail)
