"""The broker is killed under a running cluster, and comes back."""

import asyncio
import signal

import aiohttp
import pytest
import uvloop

from integration.client import order_body
from integration.cluster import Cluster, ready
from integration.webhooks import send_webhook
from splitroute_common.kafka.admin import create_topics
from splitroute_stack.kafka import LocalKafka

AS_LONG_AS_RAZORPAY_WAITS = aiohttp.ClientTimeout(total=5)


@pytest.fixture
def broker(tmp_path):
    broker = LocalKafka(tmp_path / "kafka")
    broker.start()
    yield broker
    broker.process.signal(signal.SIGKILL)


@pytest.fixture
def cluster(install, broker, tmp_path):
    cluster = Cluster(tmp_path, install() | {"SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS": broker.bootstrap_servers})
    cluster.env["SPLITROUTE_METRICS_EVERY_S"] = "2"  # so that readings of the backlogs meet the broker as it returns
    cluster.add_missing()
    uvloop.run(create_topics(cluster.settings))
    yield cluster
    cluster.stop()


async def test_nothing_is_accepted_while_kafka_is_away_and_service_resumes_by_itself(cluster, broker):
    await cluster.start()
    async with cluster.client() as client:
        await asyncio.gather(client.onboard("restaurants/r1"), client.onboard("drivers/d1"))
        razorpay_order_id = await client.check_out("caught")

        broker.process.signal(signal.SIGKILL)

        await client.pay(razorpay_order_id)
        for _ in range(2):  # before the services have noticed, and after
            answers = await asyncio.gather(
                send_webhook(client.http, cluster, b"{}", timeout=AS_LONG_AS_RAZORPAY_WAITS),
                client.request("PUT", "orders/refused", json=order_body(), timeout=AS_LONG_AS_RAZORPAY_WAITS),
                client.request("POST", "orders/caught/accept", timeout=AS_LONG_AS_RAZORPAY_WAITS),
            )
            assert [status for status, _ in answers] == [503] * 3

        await asyncio.to_thread(broker.start)

        for child in cluster.services:
            await ready(child)
        await client.pay(await client.check_out("later"))
        await asyncio.gather(client.deliver("caught"), client.deliver("later"))
        transfers = (await client.records())["transfers"]
    assert sorted(t["amount"] for t in transfers if t["released_at"]) == [5000, 5000, 45_500, 45_500]
