"""Times one notifier, with push, email and SMS on: at a steady rate, and through an outage of the platform."""

import asyncio
import base64
import secrets
import signal
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from itertools import islice
from pathlib import Path

import aiohttp
import click
import memory
import psutil
from dev_stack import require, run_benchmark
from engine_rig import PARTITIONS, Rig, Row
from figures import console, table
from msgspec.structs import replace
from played import DELIVERED, interleaved, key_of
from prometheus_client.parser import text_string_to_metric_families
from webhook_sink import WebhookSink

from integration.cluster import Cluster, owned_partitions, ready, require_running
from rules.marketplace import DRIVER, REFERENCE, RESTAURANT, Marketplace, Order
from splitroute_cli.children import Child
from splitroute_cli.dev_providers import StandIns
from splitroute_common.clock import now_ms
from splitroute_common.database import connect
from splitroute_common.kafka.admin import create_topics
from splitroute_common.kafka.producer import ANY_PARTITION
from splitroute_common.keyring import Keyring
from splitroute_common.personal import Contacts, PersonalData
from splitroute_ledger.migrate import migrate
from splitroute_notifier.settings import ContactSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.policy import HOUR_MS
from splitroute_stack.servers import servers

# Of a delivered order: three pushes to people and one to the drivers' topic, two SMS and a mail.
_MESSAGES_AN_ORDER = 7
_STEADY_ORDERS_A_SECOND = 50
_WRITES_A_SECOND = 8
_PATIENCE_S = 900
_CHANNEL_SWITCHES = ("SPLITROUTE_FCM_CREDENTIALS_FILE", "SPLITROUTE_SMTP_HOST", "SPLITROUTE_SMS_ACCOUNT_SID")


class Trial:
    def __init__(self, cluster: Cluster, rig: Rig) -> None:
        self._cluster, self._rig = cluster, rig
        self._market = Marketplace()
        self._events = Order(self._market, "1", REFERENCE).change().play(DELIVERED).events()
        self.figures = table("", "Events", "Events a second", "CPU µs an event", "CPU ms an order", "Peak MB")

    async def steady(self, orders: int) -> None:
        contacts = await self._save_contacts(orders)
        rows = self._rows(range(orders), contacts, age_ms=0, open_at_once=200)
        at_once = len(self._events) * _STEADY_ORDERS_A_SECOND // _WRITES_A_SECOND
        async with self._notifier() as notifier:
            with self._measured("Steady, with no webhooks", notifier, orders):
                while some := list(islice(rows, at_once)):
                    written = asyncio.to_thread(self._rig.write, topics.PAYMENT_EVENTS, some)
                    await asyncio.gather(written, asyncio.sleep(1 / _WRITES_A_SECOND))
                await _reach(notifier, _delivered, _MESSAGES_AN_ORDER * orders)

    async def outage(self, orders: range, people: bool = True) -> None:
        """The backlog is an hour old, so most of its notices have expired, and each of those is an alert."""
        sink, secret = WebhookSink(), "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        settings = {"SPLITROUTE_WEBHOOK_URL": sink.url, "SPLITROUTE_WEBHOOK_SECRET": secret}
        async with self._notifier(**settings | ({} if people else dict.fromkeys(_CHANNEL_SWITCHES, ""))) as notifier:
            notifier.signal(signal.SIGSTOP)
            try:
                self._rig.write(topics.PAYMENT_EVENTS, self._rows(orders, {}, age_ms=HOUR_MS, open_at_once=2000))
            finally:
                notifier.signal(signal.SIGCONT)
            with self._measured("A backlog, with the platform down", notifier, len(orders)):
                await _reach(notifier, _inputs, len(self._events) * len(orders))
            async with sink:
                with self._measured("Its webhooks, with the platform up", notifier, len(orders)):
                    await sink.wait_for({key_of(number).decode(): len(self._events) for number in orders})

    @asynccontextmanager
    async def _notifier(self, **settings: str) -> AsyncIterator[Child]:
        notifier = self._cluster.add("notifier", SPLITROUTE_SESSION_TIMEOUT_S="60", **settings)
        notifier.start()
        await ready(notifier)
        await _reach(notifier, owned_partitions, PARTITIONS)
        yield notifier
        await asyncio.to_thread(notifier.stop)

    @contextmanager
    def _measured(self, name: str, notifier: Child, orders: int) -> Iterator[None]:
        process, events = psutil.Process(notifier.pid), orders * len(self._events)
        memory.forget_peak(notifier.pid)
        cpu_before_s, began = sum(process.cpu_times()[:2]), time.monotonic()
        yield
        cpu_s, rate = sum(process.cpu_times()[:2]) - cpu_before_s, events / (time.monotonic() - began)
        costs = f"{1e6 * cpu_s / events:.0f}", f"{1e3 * cpu_s / orders:.2f}", f"{memory.peak_mb(notifier.pid):.0f}"
        self.figures.add_row(name, f"{events:,}", f"{rate:,.0f}", *costs)

    async def _save_contacts(self, orders: int) -> dict[int, str]:
        """Publishes the payees, and returns the reference of each order's customer."""
        env, contacts = self._cluster.env, Contacts(email="someone@example.com", phone="9000000001", push_token="t")
        settings = ContactSettings.model_validate(
            {name: env[f"SPLITROUTE_{name.upper()}"] for name in ("database_url", "encryption_keys")}
        )
        async with connect(settings) as database:
            personal = PersonalData(database, Keyring(settings))
            for key in (RESTAURANT, DRIVER):
                account = replace(self._market.platform.payees[key], profile_ref=await personal.save(key, contacts))
                self._rig.write(topics.PAYEE_ACCOUNTS, [(key.encode(), encode(account), ANY_PARTITION)])
            return {number: await personal.save(str(number), contacts) for number in range(orders)}

    def _rows(self, orders: Iterable[int], contacts: dict[int, str], age_ms: int, open_at_once: int) -> Iterator[Row]:
        def rows_of(number: int) -> list[Row]:
            key, at_ms = key_of(number), now_ms() - age_ms
            placed, *later = (replace(event, key=key.decode(), at_ms=at_ms) for event in self._events)
            placed.details = {"contacts_ref": contacts.get(number, "")}
            return [(key, encode(event), ANY_PARTITION) for event in (placed, *later)]

        return interleaved(map(rows_of, orders), open_at_once, len(self._events))


async def _metric(notifier: Child, name: str, **labels: str) -> float:
    async with aiohttp.request("GET", f"{notifier.url}/metrics") as answer:
        samples = [
            sample for family in text_string_to_metric_families(await answer.text()) for sample in family.samples
        ]
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


async def _delivered(notifier: Child) -> float:
    return await _metric(notifier, "splitroute_notices_total", outcome="delivered")


async def _inputs(notifier: Child) -> float:
    return await _metric(notifier, "splitroute_inputs_total")


async def _reach(notifier: Child, count: Callable[[Child], Awaitable[float]], wanted: int) -> None:
    give_up_at = time.monotonic() + _PATIENCE_S
    while (found := await count(notifier)) < wanted:
        require_running(notifier)
        require(time.monotonic() < give_up_at, f"the notifier stopped at {found:,.0f} of {wanted:,}")
        await asyncio.sleep(0.5)


@asynccontextmanager
async def _trial(folder: Path, bootstrap_servers: str, database_url: str) -> AsyncIterator[Trial]:
    stand_ins = StandIns(folder)
    installation = {
        "SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS": bootstrap_servers,
        "SPLITROUTE_TOPIC_PREFIX": folder.name,
        "SPLITROUTE_PARTITIONS": str(PARTITIONS),
        "SPLITROUTE_REPLICATION_FACTOR": "1",
        "SPLITROUTE_DATABASE_URL": database_url,
        "SPLITROUTE_ENCRYPTION_KEYS": base64.b64encode(secrets.token_bytes(32)).decode(),
    }
    cluster = Cluster(folder, installation | stand_ins.simulator_settings())
    cluster.env |= stand_ins.connect(cluster.simulator.url)
    await create_topics(cluster.settings)
    await migrate(cluster.settings)
    with closing(Rig(cluster)) as rig:
        cluster.simulator.start()
        await ready(cluster.simulator)
        yield Trial(cluster, rig)


async def _run(steady: int, backlog: int, people: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="splitroute-bench-") as folder, servers(Path(folder, "servers")) as stack:
        async with _trial(Path(folder), stack.bootstrap_servers, stack.database_url) as trial:
            await trial.steady(steady)
            await trial.outage(range(steady, steady + backlog), people)
    console.print(trial.figures, "The last row's time includes the waits between retries.")


@click.command(context_settings={"show_default": True})
@click.option("--steady", type=click.IntRange(1, 10_000), default=600, help="Orders that come at 50 a second.")
@click.option("--backlog", type=click.IntRange(1, 100_000), default=2000, help="Orders whose events then wait.")
@click.option("--people/--no-people", default=True, help="Whether push, email and SMS stay on for the backlog.")
def main(steady: int, backlog: int, people: bool) -> None:
    """Measure the notifier's rate, CPU and peak memory (RSS). Its providers and the platform are local stand-ins."""
    run_benchmark(_run(steady, backlog, people))


if __name__ == "__main__":
    main()
