"""Signed events waiting to be delivered, and when to try each again."""

import msgspec

from splitroute_simulator.agenda import Agenda

# From a public report of Razorpay's test mode: 16 deliveries, the last about 22.8 hours after the first.
RETRY_GAPS_S = (0.2, 5.8, 13.0, 21.0, 42.0, *(80.0 * 2**doubling for doubling in range(10)))
_NO_INSTANT_RETRY = ("refund.created", "payment.failed")


class Delivery(msgspec.Struct, kw_only=True):
    id: str  # A duplicate has its own id and shares the event's.
    event_id: str
    event: str
    body: bytes
    signature: str
    created_at: float
    failures: int = 0

    @property
    def headers(self) -> dict[str, str]:
        return {
            "Content-Type": "application/json",
            "User-Agent": "Razorpay-Webhook/v1",
            "X-Razorpay-Event-Id": self.event_id,
            "X-Razorpay-Signature": self.signature,
        }


class Outbox(msgspec.Struct):
    """A delivery stays here until it succeeds or runs out of retries. While handed out it is off the agenda."""

    deliveries: dict[str, Delivery] = {}
    agenda: Agenda = msgspec.field(default_factory=Agenda)
    last_success_at: float | None = None

    def add(self, delivery: Delivery, due_at: float) -> None:
        self.deliveries[delivery.id] = delivery
        self.agenda.add(delivery.id, due_at)

    def take(self, now: float, limit: int) -> list[Delivery]:
        taken: list[Delivery] = []
        while len(taken) < limit and (due := self.agenda.pop_due(now)):
            taken.append(self.deliveries[due[1]])
        return taken

    def succeed(self, delivery: Delivery, now: float) -> None:
        del self.deliveries[delivery.id]
        self.last_success_at = now

    def retry(self, delivery: Delivery, now: float) -> bool:
        """Queue a failed delivery again. False means that it had no retries left."""
        gaps_s = (6.0, *RETRY_GAPS_S[2:]) if delivery.event in _NO_INSTANT_RETRY else RETRY_GAPS_S
        if delivery.failures == len(gaps_s):
            del self.deliveries[delivery.id]
            return False
        self.agenda.add(delivery.id, now + gaps_s[delivery.failures])
        delivery.failures += 1
        return True

    def silent_since(self, moment: float) -> bool:
        return self.last_success_at is None or self.last_success_at < moment

    def requeue_unacknowledged(self, now: float) -> None:
        for delivery_id in self.deliveries:
            if delivery_id not in self.agenda.tickets:
                self.agenda.add(delivery_id, now)
