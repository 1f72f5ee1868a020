"""The simulator's core, with its webhooks delivered through the ingress's real reading of them."""

import base64
import json
import math

from splitroute_common.webhooks.envelope import open_envelope
from splitroute_common.webhooks.event_types import handled_type
from splitroute_common.webhooks.news import read_news
from splitroute_schemas import topics
from splitroute_simulator import Config, Razorpay, Request


class Gateway:
    key_id, key_secret = "rzp_test_simulation", "secret"

    def __init__(self, world):
        config = Config(key_id=self.key_id, key_secret=self.key_secret, webhook_secret="hook")
        self.core = Razorpay(config, world.seed)
        self.unreachable_until_ms = 0
        self.ingress_down_until_ms = 0
        self._world = world
        self._clock = world.clock
        self._wake_ms = 0

    def is_unreachable(self):
        return self._clock.now_ms < self.unreachable_until_ms

    def handle(self, key, request):
        response = self.core.handle(request, self._clock.now_s)
        if response.status == 400 and "/transfers" in request.target:
            self._world.suffered[key].add("refusal")
        self._world.tell(key, "gateway", (request.method, request.target, response.status))
        self.touched()
        return response

    def by_hand(self, method, path, body=None):
        """A call from Razorpay's dashboard or from another system. None if it was not answered 200."""
        headers = {"Authorization": "Basic " + base64.b64encode(f"{self.key_id}:{self.key_secret}".encode()).decode()}
        response = self.handle("by hand", Request(method, path, headers, json.dumps(body).encode() if body else b""))
        return json.loads(response.body) if response.status == 200 else None

    def do(self, action, *arguments, **options):
        """Calls one of the core's own methods that take the time as their last argument."""
        try:
            return getattr(self.core, action)(*arguments, now=self._clock.now_s, **options)
        finally:
            self.touched()

    def touched(self):
        due_s = self.core.next_due()
        if due_s is not None and not self._clock.now_ms <= self._wake_ms <= math.ceil(due_s * 1000) + 1:
            self._wake_ms = max(math.ceil(due_s * 1000) + 1, self._clock.now_ms)
            self._clock.after(self._wake_ms - self._clock.now_ms, self._send_webhooks, self._wake_ms)

    def receive(self, body, event_id):
        envelope = open_envelope(body)
        topic, key, news = read_news(envelope, handled_type(envelope.event), event_id)
        if topic is topics.INBOX:
            self._world.engine.send(key, news)
        else:
            self._world.ledger.keep_stray(news)

    def _send_webhooks(self, wake_ms):
        if wake_ms != self._wake_ms:
            return
        self._wake_ms, now_s = 0, self._clock.now_s
        for delivery in self.core.take_webhooks(now_s):
            is_up = self._clock.now_ms >= self.ingress_down_until_ms
            if is_up:
                event_id = delivery.headers["X-Razorpay-Event-Id"]
                self.receive(self._as_razorpay_might(delivery), event_id)
                if self._world.strikes("webhook replayed later under a new id"):
                    self._clock.after(self._world.dice.uniform(0, 3e6), self.receive, delivery.body, f"x{event_id}")
            self.core.acknowledge(delivery, now_s, delivered=is_up)
        self.touched()

    def _as_razorpay_might(self, delivery):
        """Published bodies leave out fees and statuses."""
        if not self._world.strikes("webhook with a field missing") or delivery.event.startswith(("account", "product")):
            return delivery.body
        body = json.loads(delivery.body)
        for part in body["payload"].values():
            part["entity"].pop(self._world.dice.choice(("fee", "fees", "status")), None)
        return json.dumps(body).encode()
