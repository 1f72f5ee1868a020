"""The image's program with the chart's commands, environment and Kafka users, restarted under load."""

import asyncio
import base64
import re
import secrets
from contextlib import AsyncExitStack, ExitStack
from types import SimpleNamespace

import aiohttp
import pytest

from deploy.image import Image
from deploy.pods import Pod, balancer
from deploy.programs import run
from deploy.rendering import pod_specs, render
from deploy.sizing import Continued, measure
from integration.client import Client
from integration.cluster import WEBHOOK_PATH, ready
from integration.scenario import settle
from integration.traffic import PAYEES
from integration.waiting import eventually
from integration.webhooks import platform_endpoint
from kafka_security.broker import SecureBroker
from splitroute_cli.children import simulator_child
from splitroute_cli.services import SERVICES
from splitroute_common.durable import watchdog
from splitroute_stack.ports import free_port
from splitroute_stack.postgres import LocalPostgres

pytestmark = [pytest.mark.slow, pytest.mark.timeout(2400)]

PARTITIONS = 4
OUTAGE_S = watchdog.STALLED_AFTER_S + 10


class Patient(Client):
    """Repeats a request whose connection was closed, as the platform must."""

    patience_s = 240

    async def request(self, method, path, **options):
        try:
            return await super().request(method, path, **options)
        except aiohttp.ClientConnectionError:
            return 503, {"errors": [{"code": "RESTARTING"}]}


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return Image(tmp_path_factory.mktemp("image"))


def test_the_sandbox_is_as_strict_as_a_pod(image, tmp_path):
    script = "id -u; for path in / /opt/splitroute /usr /etc /tmp; do test -w $path && echo $path; done"
    argv = image.command(["sh", "-c", script], read_only={}, writable={"/tmp": tmp_path}, user=image.user)
    assert run(*argv, env=image.env).stdout.split() == ["10001", "/tmp"]


def create_users(broker, objects):
    """As Strimzi would. Returns the Secrets that it makes."""
    rules = {
        user["metadata"]["name"]: [
            {"resource": at["type"], "name": at["name"], "pattern": at["patternType"], "operations": rule["operations"]}
            for rule in user["spec"]["authorization"]["acls"]
            for at in [rule["resource"]]
        ]
        for user in objects["KafkaUser"].values()
    }
    broker.add_users(rules)
    return {user: {"password": broker.login(user)["kafka_sasl_password"]} for user in rules}


@pytest.fixture
def release(image, tmp_path):
    broker, postgres = SecureBroker(tmp_path), LocalPostgres(tmp_path / "postgres")
    ports = {"webhook-ingress": free_port(), "payments-api": free_port()}
    keys = {
        name: secrets.token_hex(16) for name in ("SPLITROUTE_API_KEY", "RAZORPAY_KEY_SECRET", "RAZORPAY_WEBHOOK_SECRET")
    }
    keys["RAZORPAY_KEY_ID"] = "rzp_test_chart"
    simulator = simulator_child(f"http://127.0.0.1:{ports['webhook-ingress']}{WEBHOOK_PATH}", tmp_path, keys)
    with ExitStack() as cleanup:
        for server in (broker.server, postgres):
            cleanup.callback(server.stop)
            server.launch()
        cleanup.callback(simulator.stop)
        simulator.start()
        for server in (broker.server, postgres):
            server.wait_until_ready()
        platform_url, told = cleanup.enter_context(platform_endpoint())
        waits = {"CALL_DEADLINE": 20, "CALL_TIMEOUT": 10, "LIST_LAG": 2, "FIRST_RETRY": 0.3, "FIRST_POLL": 1}
        settings = {f"SPLITROUTE_{name}_SECONDS": seconds for name, seconds in waits.items()}
        settings |= {"RAZORPAY_BASE_URL": simulator.url, "SPLITROUTE_WEBHOOK_URL": platform_url}
        kafka = {"bootstrapServers": f"localhost:{broker.scram_port}", "partitions": PARTITIONS, "replicationFactor": 1}
        api_url = {"name": "SPLITROUTE_API_URL", "value": f"http://127.0.0.1:{ports['payments-api']}"}
        objects = render(
            {
                "image": {"repository": "splitroute"},
                "kafka": kafka,
                "strimzi": {"enabled": True, "cluster": "main"},
                "files": {"SPLITROUTE_KAFKA_CA_FILE": {"secret": "kafka-ca", "key": "ca.crt"}},
                "settings": settings | {"SPLITROUTE_ACCOUNT_COOLING_HOURS": 0},
                "trustedProxies": ["127.0.0.1"],
                "services": {"console": {"enabled": True, "extraEnv": [api_url]}},
            }
        )
        keys["SPLITROUTE_DATABASE_URL"] = postgres.url
        keys["SPLITROUTE_ENCRYPTION_KEYS"] = base64.b64encode(secrets.token_bytes(32)).decode()
        keys["SPLITROUTE_WEBHOOK_SECRET"] = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        held = create_users(broker, objects) | {
            "splitroute": keys,
            "kafka-ca": {"ca.crt": broker.authority.file.read_text()},
        }
        specs, workloads = pod_specs(objects), objects["Deployment"] | objects["StatefulSet"]
        Pod("migrate", specs["migrate"], image, held, tmp_path).process.run(300)
        pods = {
            name: [Pod(f"{name}-{n}", specs[name], image, held, tmp_path) for n in range(each["spec"]["replicas"])]
            for name, each in workloads.items()
        }
        everyone = [pod for replicas in pods.values() for pod in replicas]
        for pod in everyone:
            cleanup.callback(pod.process.stop)
        yield SimpleNamespace(
            pods=pods,
            everyone=everyone,
            objects=objects,
            ports=ports,
            keys=keys,
            told=told,
            broker=broker,
            postgres=postgres,
            simulator=simulator,
            api_url=api_url["value"],
        )


def openings(pod):
    """The partitions that it was given, each time that it was given any."""
    lines = [line for line in pod.process.log.read_text().splitlines() if "partitions_opened" in line]
    return [sorted(re.findall(r'"(\d+)": ?\d', line)) for line in lines]


async def roll(replicas, stateful):
    for pod in reversed(replicas):
        (other,) = (each for each in replicas if each is not pod)
        before = openings(pod), openings(other)
        await pod.terminate()
        await pod.start()
        if stateful:
            assert openings(pod) == [*before[0], before[0][-1]], f"{pod.name} was given other partitions"
            assert openings(other) == before[1], f"{other.name} went through a rebalance"


async def until_shared(replicas):
    async def look():
        return [(openings(pod) or [[]])[-1] for pod in replicas]

    await eventually(
        look, lambda shares: [len(share) for share in shares] == [PARTITIONS // len(replicas)] * len(replicas), 180
    )


async def test_a_rolling_restart_a_scale_down_and_an_outage_lose_nothing(release):
    pods, stateful = release.pods, release.objects["StatefulSet"].keys()
    assert pods.keys() == SERVICES.keys()
    async with AsyncExitStack() as stack:
        for name, port in release.ports.items():
            await stack.enter_async_context(balancer(pods[name], port))
        await asyncio.gather(ready(release.simulator), *(pod.start() for pod in release.everyone))
        await asyncio.gather(*(until_shared(pods[name]) for name in stateful))
        http = await stack.enter_async_context(aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)))
        client = Patient(http, release.api_url, release.simulator.url, release.keys["SPLITROUTE_API_KEY"])
        await client.simulator("PATCH", "switches", {"list_lag_s": 1})
        accounts = dict(zip(PAYEES, await asyncio.gather(*map(client.onboard, PAYEES)), strict=True))
        traffic = Continued(client, seed=1)
        await measure(pods, traffic)
        flow = asyncio.create_task(traffic.flow(orders_per_s=3, orders_max=3000))
        try:
            await eventually(lambda: asyncio.sleep(0, traffic.playing >= 3))
            # Kubernetes rolls every workload at once, and each one's pods in turn.
            await asyncio.gather(*(roll(replicas, name in stateful) for name, replicas in pods.items()))
            # A static member does not leave its group, so its partitions move only when its session has ended.
            await pods["transfer-agent"][1].terminate()
            await until_shared(pods["transfer-agent"][:1])
            assert not flow.done(), "the orders ran out before the restarts did"
            flow.cancel()
            wrong_orders, wrong_books = await settle(client, traffic, accounts, stalled_after_s=120)
        finally:
            flow.cancel()
            await traffic.close()
        alerts = {alert["name"] for alert in await client.alerts()}
        print(f"{len(traffic.stories)} orders, {len(wrong_orders)} wrong, alerts: {sorted(alerts)}")
        assert (wrong_orders, wrong_books) == ({}, {})
        assert [story.id for story in traffic.stories if not story.ended] == []
        assert not alerts & {"input_parked", "input_set_aside", "record_unreadable", "record_unstorable"}
        assert release.told
        console = f"http://127.0.0.1:{pods['console'][0].ports['http']}"
        for path, status in (("/console", 200), ("/metrics", 404), ("/readyz", 404)):
            async with http.get(console + path) as answer:
                assert answer.status == status, path

    await asyncio.gather(asyncio.to_thread(release.postgres.stop), asyncio.to_thread(release.broker.server.stop))
    running = [pod for pod in release.everyone if pod.in_service]
    for pod in running:
        if not pod.name.startswith("console"):
            await eventually(lambda pod=pod: pod.passes("readiness"), lambda passes: not passes)
    # Nor may a pod that starts during the outage be taken for dead.
    starting = pods["transfer-agent"][1]
    starting.process.start()
    await eventually(lambda: starting.passes("startup"))
    await asyncio.sleep(OUTAGE_S)
    assert [pod.name for pod in (*running, starting) if not await pod.passes("liveness")] == []
