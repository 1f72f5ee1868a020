"""One mishap at a time, at the worst moment, to real processes."""

import asyncio
import base64
import secrets
import shutil
import signal
import sys
from collections import Counter
from pathlib import Path

import aiohttp
import pytest
from confluent_kafka.admin import AdminClient

from integration.client import order_body, payee_body
from integration.cluster import Cluster, ready, unscheduled
from integration.kafka import read_topic
from integration.waiting import eventually
from integration.webhooks import platform_endpoint
from splitroute_cli.children import stop_all
from splitroute_common.kafka.admin import create_topics
from splitroute_schemas import topics
from splitroute_stack.postgres import LocalPostgres

RESTAURANT_PAISE = 45_500


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    postgres = LocalPostgres(tmp_path_factory.mktemp("postgres"))
    postgres.start()
    yield postgres
    postgres.stop()


@pytest.fixture(scope="module")
def platform():
    with platform_endpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def cluster(install, postgres, platform, tmp_path_factory):
    """With one partition, an order that is through shows that everything before it has been read."""
    installation = install(1) | unscheduled() | {"SPLITROUTE_DATABASE_URL": postgres.url}
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), installation)
    cluster.env["SPLITROUTE_WEBHOOK_URL"] = platform[0]
    cluster.env["SPLITROUTE_WEBHOOK_SECRET"] = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    cluster.add_missing()
    with cluster.running("restaurants/r1", "drivers/d1"):
        yield cluster


@pytest.fixture
async def client(cluster):
    async with cluster.client() as client:
        yield client


async def test_a_pickup_while_postgres_is_cut_releases_the_restaurant_once(client, postgres):
    await client.pay(razorpay_order_id := await client.check_out("cut"))
    await client.call("POST", "orders/cut/accept")
    await client.call("POST", "orders/cut/assign-driver", {"driver_id": "d1"})

    async def restaurants_transfer():
        [transfer] = [t for t in (await client.records())["transfers"] if t["source"] == razorpay_order_id]
        return transfer

    postgres.process.signal(signal.SIGQUIT)
    try:
        await asyncio.gather(client.call("POST", "orders/cut/picked-up"), asyncio.sleep(10))
        await eventually(restaurants_transfer, lambda transfer: transfer["released_at"])
        assert not postgres.process.running
    finally:
        await asyncio.to_thread(postgres.start)

    await client.call("POST", "orders/cut/delivered")
    order = await client.get("orders/cut", lambda order: order["payment_status"] == "paid" and order["timeline"])
    transfer = await restaurants_transfer()
    assert (transfer["amount"], transfer["release_calls"]) == (RESTAURANT_PAISE, 1)
    releases = [event for event in order["timeline"] if event["name"] == "transfer_released"]
    assert [event["reference"] for event in releases].count(transfer["id"]) == 1


async def test_a_worker_killed_after_the_account_call_resumes_with_one_account(cluster, client):
    [worker], key, pan = cluster.replicas["transfer-agent"], "drivers/interrupted", "ZZZPZ1234Z"
    earlier = len((await client.records())["accounts"])

    async def new_accounts():
        return (await client.records())["accounts"][earlier:]

    await client.simulator("POST", "faults", {"route": "POST /v2/accounts", "kind": "hang"})
    await client.call("PUT", key, payee_body(key, pan))
    await eventually(new_accounts)
    worker.signal(signal.SIGKILL)
    assert (await client.call("GET", key))["account"]["id"] is None, "the worker must die before it hears the answer"
    worker.start()

    payee = await client.get(key, lambda payee: payee["account"]["status"] == "active")
    [account] = await new_accounts()
    assert account["id"] == payee["account"]["id"]
    assert [stakeholder["kyc"]["pan"] for stakeholder in account["stakeholders"]] == [pan]
    assert [child.name for child in cluster.services if pan in child.log.read_text()] == []


async def test_a_replay_from_offset_zero_adds_no_transfer_refund_entry_or_notice(cluster, client, platform):
    settings, [engine] = cluster.settings, cluster.replicas["split-engine"]
    others = [cluster.replicas[service][0] for service in ("transfer-agent", "refund-agent", "notifier")]

    def events():
        return Counter((message.key(), message.value()) for message in read_topic(settings, topics.PAYMENT_EVENTS))

    async def notices():
        return Counter(headers["webhook-id"] for headers, _ in platform[1])

    async def money_once_an_unpaid_order_is_through(order_id):
        await client.call("PUT", f"orders/{order_id}", order_body())
        await client.get(f"orders/{order_id}", lambda order: order["timeline"])
        await eventually(notices, lambda sent: len(sent) == len(events()))
        records = await client.records()
        entities = {kind: records[kind] for kind in ("balance", "payments", "reversals", "refunds", "accounts")}
        # Within its deadline, a replayed call may ask for a release again, or make an order that nobody is shown.
        unpaid = {order["id"] for order in records["orders"] if order["status"] != "paid"}
        entities["transfers"] = [t | {"release_calls": 0} for t in records["transfers"] if t["source"] not in unpaid]
        return entities, await client.call("GET", "books/trial-balance")

    for order_id in ("delivered", "rejected"):
        await client.pay(await client.check_out(order_id))
    await client.call("POST", "orders/rejected/reject", {"reason": "Out of stock"})
    await client.deliver("delivered")
    await client.get("orders/rejected", lambda order: order["payment_status"] == "refunded")
    money = await money_once_an_unpaid_order_is_through("before")
    first_time = events()

    # With its changelog gone too, the engine is as if killed before its first checkpoint.
    engine.signal(signal.SIGKILL)
    await asyncio.to_thread(stop_all, others)
    admin, changelog = AdminClient({"bootstrap.servers": settings.kafka_bootstrap_servers}), topics.ENGINE_STATE
    await asyncio.wrap_future(*admin.delete_topics([settings.name_of(changelog)]).values())
    assert await create_topics(settings) == [settings.name_of(changelog)]
    for worker in (engine, *others):
        shutil.rmtree(worker.state_dir)
        worker.start()

    async def results_in_the_inbox():
        return Counter(message.key() for message in read_topic(settings, topics.INBOX))

    inputs = await results_in_the_inbox()
    calls = Counter(
        m.key() for t in (topics.TRANSFER_COMMANDS, topics.REFUND_COMMANDS) for m in read_topic(settings, t)
    )
    await eventually(results_in_the_inbox, lambda now: now >= inputs + calls)  # each call has been answered again

    assert await money_once_an_unpaid_order_is_through("after") == money
    assert events() >= first_time + first_time, "every event must have been decided again, to the byte"
    assert set((await notices()).values()) == {1}


async def test_a_hung_handler_fails_the_health_check(cluster, client):
    [engine] = cluster.replicas["split-engine"]
    usual = engine.argv

    async def health():
        async with client.http.get(f"{engine.url}/healthz", timeout=aiohttp.ClientTimeout(3)) as response:
            return response.status

    await asyncio.to_thread(engine.stop)
    engine.argv = [sys.executable, "-P", str(Path(__file__).with_name("hanging.py")), *usual[-2:]]
    engine.start()
    try:
        await ready(engine)
        assert await health() == 200
        placing = asyncio.create_task(client.call("PUT", "orders/hangs", order_body()))
        await asyncio.to_thread(engine.wait_for_log, "the handler hangs", 60)

        with pytest.raises(TimeoutError):
            await health()
    finally:
        engine.signal(signal.SIGKILL)  # as a liveness probe would
        engine.argv = usual
        engine.start()
    assert (await placing)["id"] == "hangs"
