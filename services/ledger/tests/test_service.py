import asyncio
from contextlib import asynccontextmanager

import asyncpg
import confluent_kafka
import pytest
from confluent_kafka import OFFSET_BEGINNING, TopicPartition
from confluent_kafka.admin import AdminClient

from splitroute_common.clock import now_ms
from splitroute_common.host import Host
from splitroute_common.kafka.config import client_config
from splitroute_common.kafka.reader import open_reader
from splitroute_common.settings import CannotStart, load
from splitroute_ledger import follower
from splitroute_ledger.app import service
from splitroute_ledger.settings import LedgerSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.events import PaymentEvent, Posting
from splitroute_schemas.facts import AccountFact
from splitroute_schemas.news import GatewayNews
from splitroute_schemas.operations import Activities, Activity
from splitroute_stack.ports import free_port

POSTINGS = [Posting(account="gateway", party="", amount_paise=5), Posting(account="owed", party="", amount_paise=-5)]
TOTALS = "SELECT (SELECT count(*) FROM events), (SELECT count(*) FROM postings), (SELECT count(*) FROM alerts)"


def publish(topic, records):
    settings = load(LedgerSettings)
    producer = confluent_kafka.Producer(client_config(settings))
    for place, record in enumerate(records):
        producer.produce(settings.name_of(topic), encode(record), partition=place % settings.partitions)
    assert producer.flush(30) == 0


def publish_orders(numbers):
    events = [PaymentEvent(key=str(n), sequence=1, name="paid", at_ms=1, postings=POSTINGS) for n in numbers]
    publish(topics.PAYMENT_EVENTS, events)


@asynccontextmanager
async def replica():
    host = Host()
    running = asyncio.create_task(host.run([service], "127.0.0.1", free_port()))
    try:
        yield host
    finally:
        host.stop()
        await running


async def eventually(look, expected):
    for _ in range(600):
        if (seen := await look()) == expected:
            return
        await asyncio.sleep(0.05)
    assert seen == expected


async def is_ready(host):
    return bool(host.ready) and all(check() for check in host.ready.values())


async def run_until_it_stops():
    await asyncio.wait_for(Host().run([service], "127.0.0.1", free_port()), 30)


async def test_replicas_come_and_go_and_each_event_is_stored_once(rows):
    publish_orders(range(100))
    async with replica():
        await eventually(lambda: rows(TOTALS), [(100, 200, 0)])
        async with replica() as second:
            publish_orders(range(50, 200))
            await eventually(lambda: is_ready(second), True)
            publish_orders(range(200, 300))
        publish_orders(range(300, 400))
        await eventually(lambda: rows(TOTALS), [(400, 800, 0)])
        await eventually(lambda: rows("SELECT sum(next_offset) FROM positions"), [(450,)])


async def test_a_stray_is_sent_to_its_owner_when_that_appears(rows):
    news = GatewayNews(event_id="evt1", event="account.updated", accounts=[AccountFact(id="acc_1")])
    publish(topics.STRAYS, [news])
    async with replica():
        await eventually(lambda: rows("SELECT event_id, routed_at FROM unmatched_webhooks"), [("evt1", None)])

    async with replica():
        linked = PaymentEvent(key="drivers/1", sequence=1, name="account_created", at_ms=1, reference="acc_1")
        publish(topics.PAYMENT_EVENTS, [linked])
        await eventually(lambda: rows("SELECT count(routed_at) FROM unmatched_webhooks"), [(1,)])

    settings, messages = load(LedgerSettings), []
    inbox = [TopicPartition(settings.name_of(topics.INBOX), n, OFFSET_BEGINNING) for n in range(settings.partitions)]
    async with open_reader(settings, "test", {}) as reader, asyncio.timeout(30):
        await reader.call(lambda: reader.consumer.assign(inbox))
        while not messages:
            messages = await reader.batch()
    news.looked_up = True
    assert [(each.key(), Decoder(GatewayNews).decode(each.value())) for each in messages] == [(b"drivers/1", news)]


async def test_it_waits_for_the_database_and_loses_nothing(rows, servers, installation):
    database = installation["SPLITROUTE_TOPIC_PREFIX"]

    async def allow_connections(allowed):
        administrator = await asyncpg.connect(servers.database_url)
        await administrator.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS {allowed}")
        await administrator.close()

    await allow_connections(False)
    publish_orders(range(10))
    async with replica() as host:
        await eventually(lambda: asyncio.sleep(0, host.ready.get("ledger reaches Kafka", bool)()), True)
        assert not await is_ready(host)
        await allow_connections(True)
        await eventually(lambda: rows(TOTALS), [(10, 20, 0)])

        await allow_connections(False)
        await rows(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND application_name = 'splitroute-ledger'"
        )
        publish_orders(range(10, 20))
        await eventually(lambda: is_ready(host), False)
        assert all(check() for check in host.alive.values())
        await allow_connections(True)
        await eventually(lambda: rows(TOTALS), [(20, 40, 0)])
        await eventually(lambda: is_ready(host), True)


async def test_it_reads_again_what_the_database_forgot_and_publishes_its_position(rows, monkeypatch):
    monkeypatch.setattr(follower, "_CHECK_IN_EVERY_S", 0)
    settings = load(LedgerSettings)
    publish_orders(range(10))
    async with replica(), open_reader(settings, "ledger", {}) as monitor:
        await eventually(lambda: rows(TOTALS), [(10, 20, 0)])
        await rows("UPDATE positions SET next_offset = 0")
        await eventually(lambda: rows("SELECT sum(next_offset) FROM positions"), [(10,)])

        first = [TopicPartition(settings.name_of(topics.PAYMENT_EVENTS), 0)]
        await eventually(lambda: monitor.call(lambda: monitor.consumer.committed(first, 10)[0].offset), 5)


async def test_it_refuses_a_database_that_was_not_migrated(installation):
    with pytest.raises(CannotStart, match="run `splitroute migrate`"):
        await run_until_it_stops()


async def test_it_refuses_positions_from_another_topic(rows):
    await rows("INSERT INTO positions VALUES ('payment-events', 0, 'other', 0)")

    with pytest.raises(CannotStart, match="filled from another payment-events topic"):
        await run_until_it_stops()


async def test_it_refuses_to_skip_records_that_kafka_has_deleted(rows):
    settings = load(LedgerSettings)
    publish_orders(range(10))
    admin = AdminClient(client_config(settings))
    (deletion,) = admin.delete_records([TopicPartition(settings.name_of(topics.PAYMENT_EVENTS), 0, 2)]).values()
    await asyncio.wrap_future(deletion)

    with pytest.raises(CannotStart, match="partition 0 no longer holds the position"):
        await run_until_it_stops()


async def test_it_reads_what_is_left_of_the_activity(rows):
    settings = load(LedgerSettings)
    entries = [Activity(key=str(n), id="1", at_ms=now_ms(), kind="timer", name="") for n in range(4)]
    publish(topics.ACTIVITY, [Activities(entries=[entry]) for entry in entries])
    admin = AdminClient(client_config(settings))
    (deletion,) = admin.delete_records([TopicPartition(settings.name_of(topics.ACTIVITY), 0, 1)]).values()
    await asyncio.wrap_future(deletion)

    async with replica():
        await eventually(lambda: rows("SELECT key FROM activity ORDER BY key"), [("1",), ("2",), ("3",)])
