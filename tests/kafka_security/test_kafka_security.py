import base64
import json
import secrets
import time
from contextlib import ExitStack, closing

import pytest
import uvloop
from confluent_kafka import Consumer, KafkaError, Producer

from integration import judge
from integration.cluster import Cluster, require_running
from integration.command import splitroute
from integration.scenario import settle
from integration.traffic import PAYEES, Traffic
from integration.waiting import PATIENCE_S
from kafka_security.broker import BY_CERTIFICATE, SecureBroker
from kafka_security.certificates import Authority
from splitroute_cli.services import PIPELINE
from splitroute_common.kafka.config import client_config
from splitroute_common.settings import KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.events import CommandResult, PlatformCommand
from splitroute_stack.ports import free_port
from splitroute_stack.postgres import LocalPostgres

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    data = tmp_path_factory.mktemp("secure")
    broker, postgres = SecureBroker(data), LocalPostgres(data / "postgres")
    with ExitStack() as cleanup:
        for server in (broker.server, postgres):
            cleanup.callback(server.stop)
            server.launch()
        for server in (broker.server, postgres):
            server.wait_until_ready()
        no_writes = [rule | {"operations": ["Describe"]} for rule in broker.rules["webhook-ingress"]]
        broker.add_users(broker.rules | {"no-writes": no_writes})
        shared = {
            "SPLITROUTE_PARTITIONS": "2",
            "SPLITROUTE_TOPIC_PREFIX": "splitroute",
            "SPLITROUTE_REPLICATION_FACTOR": "1",
            "SPLITROUTE_DATABASE_URL": postgres.url,
            "SPLITROUTE_ENCRYPTION_KEYS": base64.b64encode(secrets.token_bytes(32)).decode(),
        }
        migrated = splitroute("migrate", env=shared | broker.environment("migrate"))
        assert migrated.returncode == 0, migrated.stderr
        yield broker, shared


@pytest.fixture(scope="module")
def broker(stack):
    return stack[0]


@pytest.fixture(scope="module")
def cluster(stack, tmp_path_factory):
    broker, shared = stack
    ingress = broker.environment("webhook-ingress")
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), shared | ingress)
    for service in PIPELINE.keys() - cluster.replicas.keys():
        cluster.add(service, **dict.fromkeys(ingress, "") | broker.environment(service))
    try:
        uvloop.run(cluster.start())
        yield cluster
    finally:
        cluster.stop()


def as_platform(broker):
    return client_config(KafkaSettings(**broker.login("platform")))


def write(config, topic, value=b"x"):
    errors, producer = [], Producer(config)
    producer.produce(f"splitroute.{topic.name}", value, b"nowhere", on_delivery=lambda error, _: errors.append(error))
    producer.flush(PATIENCE_S)
    return errors[0] and errors[0].code()


def read(config, topic, group="splitroute.platform.test"):
    with closing(Consumer(config | {"group.id": group, "auto.offset.reset": "earliest"})) as consumer:
        consumer.subscribe([f"splitroute.{topic.name}"])
        return consumer.poll(PATIENCE_S)


async def test_orders_go_through_with_one_user_for_each_service(cluster):
    async with cluster.client() as client:
        accounts = {key: await client.onboard(key) for key in PAYEES}
        traffic = Traffic(client, seed=1)
        await traffic.flow(orders_per_s=10, orders_max=20)
        assert await settle(client, traffic, accounts, stalled_after_s=60, stays_right_s=1) == ({}, {})
        await traffic.close()
    assert all(story.ended for story in traffic.stories)
    assert any(story.rejected and story.amounts["wallet"] for story in traffic.stories), "no wallet credit was written"
    assert any(judge.due(story.amounts).driver_transfer_paise for story in traffic.stories if not story.rejected)
    for child in cluster.services:
        require_running(child)
        assert "authorization" not in child.log.read_text().lower(), child.name


async def test_the_back_office_sees_a_backlog_and_replays_a_webhook(broker, cluster):
    [notifier] = cluster.replicas["notifier"]
    notifier.stop()
    async with cluster.client() as client:
        admin = await cluster.staff(client, "admin")
        await client.onboard("restaurants/r9")
        await client.pay(await client.check_out("late", restaurant="r9"))
        await client.get("orders/late", lambda order: order["payment_status"] == "paid_held")

        def is_behind(listing):
            return any(lane["oldest_age_s"] for lane in listing["lanes"] if lane["service"] == "notifier")

        await admin.get("operations/lanes", is_behind)
        archive = "events", "tail", "webhook-archive", "--json", "--from-start"
        lines = splitroute(*archive, env=cluster.env | broker.environment("operator")).stdout.splitlines()
        captured = next(r["key"] for r in map(json.loads, lines) if r["value"]["event"] == "payment.captured")
        assert (await admin.call("POST", f"operations/webhooks/{captured}/replay"))["event"] == "payment.captured"
    notifier.start()


def test_the_platform_can_send_a_command_and_read_its_result(broker, cluster):
    command = PlatformCommand(id=f"c-{time.time()}", order_id="nowhere", action="accept")
    assert write(as_platform(broker), topics.PLATFORM_COMMANDS, encode(command)) is None
    assert Decoder(CommandResult).decode(read(as_platform(broker), topics.COMMAND_RESULTS).value()).id == command.id


def test_the_platform_writes_nothing_else_and_reads_nothing_private(broker):
    config = as_platform(broker)
    for topic in set(topics.ALL) - {topics.PLATFORM_COMMANDS}:
        assert write(config, topic) == KafkaError.TOPIC_AUTHORIZATION_FAILED, topic.name
        if not topic.public:
            assert read(config, topic).error().code() == KafkaError.TOPIC_AUTHORIZATION_FAILED, topic.name
    intruder = read(config, topics.PAYMENT_EVENTS, group="splitroute.ledger")
    assert intruder.error().code() == KafkaError.GROUP_AUTHORIZATION_FAILED


def test_tail_shows_each_user_what_it_may_read(stack, cluster):
    broker, shared = stack
    for user, topic in (("operator", "inbox"), ("platform", "payment-events")):
        shown = splitroute("events", "tail", topic, "-n", "3", env=shared | broker.environment(user))
        assert len(shown.stdout.splitlines()) == 3, shown.stderr
    refused = splitroute("events", "tail", "inbox", env=shared | broker.environment("platform"))
    assert "cannot read splitroute.inbox" in refused.stderr
    assert "authorization failed" in refused.stderr


def mistakes(broker, folder):
    stranger = Authority(folder, "stranger")
    login = broker.environment
    return {
        "password": (login("ledger", kafka_sasl_password="not-the-password"), "Kafka refused the user ledger"),
        "mechanism": (login("ledger", kafka_sasl_mechanism="scram-sha-256"), "Kafka refused the user ledger"),
        "authority": (login("ledger", kafka_ca_file=stranger.file), "not trusted by SPLITROUTE_KAFKA_CA_FILE"),
        "host name": (login("ledger", kafka_bootstrap_servers=f"127.0.0.1:{broker.scram_port}"), "that host name"),
        "no certificate": (login(BY_CERTIFICATE, kafka_cert_file="", kafka_key_file=""), "the client's certificate"),
        "other rights": (login("platform"), "describe topic splitroute.inbox"),
        "no writes": (login("no-writes"), "write topic splitroute.inbox"),
    }


@pytest.mark.parametrize(
    "mistake", ["password", "mechanism", "authority", "host name", "no certificate", "other rights", "no writes"]
)
def test_a_service_that_is_kept_out_stops_and_says_why(stack, mistake, tmp_path):
    broker, shared = stack
    login, expected = mistakes(broker, tmp_path)[mistake]
    own = {"SPLITROUTE_PORT": str(free_port()), "RAZORPAY_WEBHOOK_SECRET": secrets.token_hex(16)}
    ended = splitroute("serve", "webhook-ingress", env=shared | login | own)
    assert ended.returncode == 1
    assert expected in (ended.stdout + ended.stderr).splitlines()[-1]
    assert "not-the-password" not in ended.stdout + ended.stderr


def test_migrate_says_why_it_is_kept_out(stack):
    broker, shared = stack
    wrong = splitroute("migrate", env=shared | broker.environment("migrate", kafka_sasl_password="wrong"))
    assert "Error: Kafka refused the user migrate" in wrong.stderr
    assert "may not create topic" in splitroute("migrate", env=shared | broker.environment("ledger")).stderr
