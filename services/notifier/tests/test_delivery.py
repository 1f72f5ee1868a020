"""The notifier on real Kafka, against a platform that checks signatures with the Standard Webhooks library."""

import asyncio
import base64

from aiohttp import web
from aiohttp.test_utils import RawTestServer
from standardwebhooks import Webhook

from splitroute_common.host import Host
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.settings import KafkaSettings, load
from splitroute_notifier.app import service
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.events import PaymentEvent

SECRETS = ["whsec_" + base64.b64encode(bytes([n]) * 24).decode() for n in (1, 2)]


async def test_each_event_is_delivered_once_and_one_that_fails_holds_up_no_other(installation, monkeypatch, tmp_path):
    host, refusing = Host(), {("a", 1)}
    taken, refused_ids, ids = [], [], {}

    async def platform(request):
        body = await request.read()
        data, _ = (Webhook(secret).verify(body, dict(request.headers))["data"] for secret in SECRETS)
        event = data["order_id"], data["sequence"]
        ids[event] = request.headers["webhook-id"]
        if event in refusing:
            refused_ids.append(ids[event])
            return web.Response(status=503)
        taken.append(event)
        return web.Response()

    async def publish(*events):
        for key, sequence in events:
            event = PaymentEvent(key=key, sequence=sequence, name="paid", at_ms=0, snapshot='{"dish": "1/2 plate"}')
            producer.send(Outgoing(topics.PAYMENT_EVENTS, key.encode(), encode(event)))
        await producer.acknowledged()

    async def until(condition):
        async with asyncio.timeout(90):
            while not condition():
                assert not host.failed
                await asyncio.sleep(0.02)

    async with RawTestServer(platform) as server:
        monkeypatch.setenv("SPLITROUTE_STATE_DIR", str(tmp_path))
        monkeypatch.setenv("SPLITROUTE_WEBHOOK_URL", str(server.make_url("/")))
        monkeypatch.setenv("SPLITROUTE_WEBHOOK_SECRET", ",".join(SECRETS))
        monkeypatch.setenv("SPLITROUTE_WEBHOOK_FIRST_RETRY_SECONDS", "0.3")
        producer = Producer(host, load(KafkaSettings))
        try:
            async with service(host):
                await publish(("a", 1), ("a", 2), ("b", 1), ("a", 1), ("a", 2), ("b", 1))
                await until(lambda: refused_ids and len(taken) >= 2)
                assert sorted(taken) == [("a", 2), ("b", 1)]

                refusing.clear()
                await until(lambda: ("a", 1) in taken)
                await publish(("a", 1), ("a", 2), ("a", 3))
                await until(lambda: ("a", 3) in taken)
        finally:
            await host._cancel_tasks()

    assert sorted(taken) == [("a", 1), ("a", 2), ("a", 3), ("b", 1)]
    assert set(refused_ids) == {ids["a", 1]}
    assert len(set(ids.values())) == 4
