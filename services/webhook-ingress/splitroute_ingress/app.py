"""Wires the ingress together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from splitroute_common.admission import rooms_behind_webhooks
from splitroute_common.host import Host
from splitroute_common.kafka import paces
from splitroute_common.kafka.admin import TopicWatch
from splitroute_common.kafka.producer import Producer
from splitroute_common.keyring import Keyring
from splitroute_common.live_settings import LiveSettings
from splitroute_common.settings import load
from splitroute_ingress import metrics
from splitroute_ingress.receiver import Receiver
from splitroute_ingress.settings import IngressSettings
from splitroute_ingress.signature import Verifier

PATHS = ("/api/v1/payment/webhook/razorpay", "/api/payment/webhook/razorpay", "/webhooks/payments/razorpay")


@asynccontextmanager
async def service(host: Host) -> AsyncIterator[None]:
    settings = load(IngressSettings)
    watch = TopicWatch(host, settings, "webhook-ingress")
    producer = Producer(host, settings, pace=paces.WEBHOOKS, timeout_s=3)
    metrics.BACKLOG.set_function(lambda: producer.backlog)
    verifier, keyring, live = Verifier(settings), Keyring(settings), LiveSettings(host, settings)
    live.listeners.append(partial(verifier.learn, keyring))
    receiver = Receiver(verifier, keyring, producer, watch, live.caught_up, rooms_behind_webhooks(host.app))
    for path in PATHS:
        host.app.router.add_post(path, receiver.receive)
    yield
