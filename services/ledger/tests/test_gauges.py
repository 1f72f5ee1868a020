"""Money in Prometheus is the books' own, whatever happens to the processes that report it."""

import asyncio
import json
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import asyncpg
import confluent_kafka
import pytest
from prometheus_client import REGISTRY

from integration.waiting import eventually
from splitroute_common import readings
from splitroute_common.clock import now_ms
from splitroute_common.database import connect
from splitroute_common.host import Host
from splitroute_common.kafka.config import client_config
from splitroute_common.settings import load
from splitroute_ledger.app import service
from splitroute_ledger.gauges import read_books
from splitroute_ledger.settings import LedgerSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.events import PaymentEvent, Posting
from splitroute_schemas.policy import HOUR_MS
from splitroute_stack.ports import free_port


def publish_captures(numbers):
    settings = load(LedgerSettings)
    producer = confluent_kafka.Producer(client_config(settings))
    postings = [
        Posting(account="transfers_held", party="restaurants/r1", amount_paise=400),
        Posting(account="gateway_balance", party="", amount_paise=-400),
    ]
    for n in numbers:
        event = PaymentEvent(
            key=str(n), sequence=1, name="payment_captured", at_ms=1, amount_paise=550, postings=postings
        )
        producer.produce(settings.name_of(topics.PAYMENT_EVENTS), encode(event), partition=n % settings.partitions)
    assert producer.flush(30) == 0


@asynccontextmanager
async def ledgers(count):
    hosts = [Host() for _ in range(count)]
    running = [asyncio.create_task(host.run([service], "127.0.0.1", free_port())) for host in hosts]
    try:
        yield
    finally:
        for host in hosts:
            host.stop()
        await asyncio.gather(*running)


async def reported():
    """Captured and held, once for each ledger in this process that reports them, and whether that is current."""
    wanted = (
        ("splitroute_books_flow_paise", {"flow": "captured"}),
        ("splitroute_books_balance_paise", {"account": "transfers_held"}),
        ("splitroute_reading_fresh", {"reading": "books"}),
    )
    samples = [sample for family in REGISTRY.collect() for sample in family.samples]
    return [[sample.value for sample in samples if (sample.name, sample.labels) == each] for each in wanted]


async def test_totals_survive_a_restart_a_second_ledger_a_replay_and_an_outage(rows, connection, servers, monkeypatch):
    monkeypatch.setenv("SPLITROUTE_METRICS_EVERY_S", "0.2")
    publish_captures(range(10))
    async with ledgers(1):
        await eventually(reported, [[5500], [4000], [1]].__eq__)

    await connection.execute("DELETE FROM positions")  # the ledgers read everything again
    publish_captures(range(11))  # and so has the engine, before one new order
    async with ledgers(2):
        await eventually(lambda: rows("SELECT sum(next_offset) FROM positions"), [(21,)].__eq__)
        await eventually(reported, [[6050, 6050], [4400, 4400], [1]].__eq__)

        name = await connection.fetchval("SELECT current_database()")
        admin = await asyncpg.connect(servers.database_url)
        await admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        await admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1", name)
        await eventually(reported, [[], [], [0]].__eq__)
        await admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        await admin.close()
        await eventually(reported, [[6050, 6050], [4400, 4400], [1]].__eq__)


async def test_a_reading_that_hangs_leaves_a_gap(monkeypatch):
    monkeypatch.setattr(readings, "TIMEOUT_S", 0.01)
    answers = asyncio.Queue()
    answers.put_nowait([readings.gauge("example", "", "", [(7,)])])
    reading = readings.Reading("example", answers.get)

    await reading.refresh()
    assert [family.samples[0].value for family in reading.collect()] == [7]
    await reading.refresh()
    assert list(reading.collect()) == []


async def test_what_is_owed_and_what_is_waiting(rows, connection):
    def ago(hours):
        return datetime.fromtimestamp((now_ms() - hours * HOUR_MS) / 1000, UTC)

    async def event(key, sequence, name, hours, **details):
        statement = "INSERT INTO events VALUES ($1, $2, $3, $4, 100, '', false, $5, '')"
        await connection.execute(statement, key, sequence, name, ago(hours), json.dumps(details))

    async def posting(key, account, party, paise, hours=0):
        statement = "INSERT INTO postings VALUES ($1, 1, 1, $2, $3, $4, $5), ($1, 1, 2, 'bank', '', $6, $5)"
        await connection.execute(statement, key, account, party, paise, ago(hours), -paise)

    async def order(key, **shown):
        snapshot = json.dumps({"order_status": "pending", **shown}, default=str)
        await connection.execute("INSERT INTO snapshots VALUES ($1, 1, $2)", key, snapshot)

    await event("A", 1, "wallet_credit_requested", 9, credit_id="A:cash")
    await event("A", 2, "wallet_credit_requested", 2, credit_id="A:promotional")
    await event("A", 3, "wallet_refund_fallback", 0, credit_id="A:cash")
    for payee, ending in (
        ("drivers/1", "payout_paid"),
        ("drivers/2", "payout_failed"),
        ("drivers/3", "account_updated"),
    ):
        await event(payee, 1, "payout_begun", 80, run_id="run-1")
        await event(payee, 2, ending, 0, run_id="run-1")
    await event("B", 1, "payment_captured", 30)
    await posting("old", "transfers_held", "drivers/1", 700, hours=50)
    await posting("young", "transfers_held", "drivers/1", 30, hours=2)
    await posting("scheduled", "transfers_held", "drivers/1", 1, hours=100)
    await order("scheduled", schedule_at=ago(-5))
    await order("unsent", payment_status="refund_pending", updated_at=ago(1))
    await order("sent", updated_at=ago(60), refunds=[{"status": "pending", "gateway_refund_at": ago(49)}])
    await posting("C", "payables", "drivers/1", -50)
    await posting("D", "cash_collected", "drivers/1", 550)
    await posting("E", "payables", "restaurants/1", -455)

    async with connect(load(LedgerSettings)) as database:
        families = await read_books(database)
    read = {f.name: {next(iter(s.labels.values())): s.value for s in f.samples} for f in families}
    hours = {kind: age_s / 3600 for kind, age_s in read["splitroute_books_oldest_wait_seconds"].items()}
    expected = {"hold": 50, "refund_unsent": 1, "refund_unconfirmed": 49, "wallet_credit": 2, "payout": 80}

    assert hours == pytest.approx(expected, abs=0.2)
    assert read["splitroute_books_waiting"] == dict.fromkeys(expected, 1) | {"hold": 3}
    assert read["splitroute_books_held_paise"] == {"0h-1h": 1, "1h-6h": 30, "6h-24h": 0, "24h-48h": 0, "48h+": 700}
    assert read["splitroute_books_owed_paise"] == {"to_payees": 455, "by_payees": 500}
    assert read["splitroute_books_flow_paise"] == {"captured": 100, "released": 0, "refunded": 100}
    assert read["splitroute_books_flow_today_paise"]["captured"] == 0
