import asyncio
import base64
import json
import secrets
import time
from collections import defaultdict

import aiohttp
import asyncpg
import pytest
from yarl import URL

from integration.client import Client
from integration.cluster import Cluster, owned_partitions, ready, require_running
from integration.command import splitroute
from integration.scenario import settle
from integration.traffic import PAYEES, Traffic
from integration.waiting import eventually
from integration.webhooks import platform_endpoint
from splitroute_cli.children import Child
from splitroute_cli.services import PIPELINE
from upgrade import next_release

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

# Writers before their readers, which is the worst order: each reader meets the new field while it is still old.
ORDER = ("payments-api", "split-engine", "ledger", "notifier", "transfer-agent", "refund-agent", "webhook-ingress")


class Balanced(Client):
    """Turns to the other replica when one does not answer, as a load balancer would."""

    patience_s = 240

    def __init__(self, http, cluster):
        self._urls = [child.url for child in cluster.replicas["payments-api"]]
        super().__init__(http, self._urls[0], cluster.simulator.url, cluster.env["SPLITROUTE_API_KEY"])

    async def request(self, method, path, **options):
        url = self.api_url
        try:
            return await super().request(method, path, **options)
        except aiohttp.ClientConnectionError:
            self.api_url = self._urls[1 - self._urls.index(url)]
            return 503, {"errors": [{"code": "RESTARTING"}]}


async def replace(cluster, service, number, release):
    """With the same port, state folder and log."""
    old = cluster.replicas[service][number]
    require_running(old)
    await asyncio.to_thread(old.stop, 60)
    assert old.returncode == 0, old.log_tail(5)
    new = Child(old.name, ["serve", service], URL(old.url).port, cluster.data, cluster.env | release)
    cluster.replicas[service][number] = new
    new.start()
    await ready(new)
    return new


async def until_one_waits(replicas):
    async def look():
        return any("awaiting_upgrade" in child.log.read_text() for child in replicas)

    await eventually(look)


async def roll(cluster, traffic, release):
    """Returns the time at which the last old payments-api had gone."""
    # While nothing uses the new field, an engine can go forward and back, and nothing waits.
    engine = await replace(cluster, "split-engine", 0, release)
    await eventually(lambda: owned_partitions(engine))
    begun = len(traffic.stories)
    await eventually(lambda: asyncio.sleep(0, sum(story.ended for story in traffic.stories[begun:]) >= 6))
    await replace(cluster, "split-engine", 0, {})
    assert not any("awaiting_upgrade" in child.log.read_text() for child in cluster.services)

    for service in ORDER:
        if service in ("split-engine", "ledger", "notifier"):
            await until_one_waits(cluster.replicas[service])
        for number in range(len(cluster.replicas[service])):
            await replace(cluster, service, number, release)
        if service == "payments-api":
            apis_new_at = time.time()
    return apis_new_at


async def test_every_service_rolls_to_the_next_release_under_load(install, tmp_path):
    assert set(ORDER) == set(PIPELINE)
    release = next_release.build(tmp_path / "next")
    cluster = Cluster(tmp_path, await asyncio.to_thread(install, 4))
    with platform_endpoint() as endpoint:
        cluster.env["SPLITROUTE_WEBHOOK_URL"] = endpoint[0]
        cluster.env["SPLITROUTE_WEBHOOK_SECRET"] = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        for service in ORDER[:-1] * 2:  # the simulator posts its webhooks to one address
            cluster.add(service)
        assert splitroute("migrate", env=cluster.env).returncode == 0
        early = splitroute(
            "serve", "ledger", env=cluster.env | release | {"SPLITROUTE_PORT": str(URL(cluster.ingress.url).port)}
        )
        assert "run `splitroute migrate`" in early.stdout + early.stderr
        try:
            await cluster.start()
            async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
                client = Balanced(http, cluster)
                accounts = dict(zip(PAYEES, await asyncio.gather(*map(client.onboard, PAYEES)), strict=True))
                traffic = Traffic(client, seed=1)
                flow = asyncio.create_task(traffic.flow(orders_per_s=4, orders_max=3000))
                try:
                    migrated = await asyncio.to_thread(splitroute, "migrate", env=cluster.env | release)
                    assert migrated.returncode == 0, migrated.stderr
                    apis_new_at = await roll(cluster, traffic, release)
                    assert not flow.done(), "the orders ran out before the upgrade did"
                    flow.cancel()
                    wrong_orders, wrong_books = await settle(client, traffic, accounts, stalled_after_s=60)
                finally:
                    flow.cancel()
                    await traffic.close()
                alerts = {alert["name"] for alert in await client.alerts()}
            for child in cluster.services:
                require_running(child)
        finally:
            cluster.stop()

    print(f"{len(traffic.stories)} orders, {len(wrong_orders)} wrong, alerts: {sorted(alerts)}")
    assert (wrong_orders, wrong_books) == ({}, {})
    assert [story.id for story in traffic.stories if not story.ended] == []
    assert not alerts & {"input_parked", "input_set_aside", "record_unreadable", "record_unstorable"}
    await check_events(cluster, traffic.stories, apis_new_at)


async def check_events(cluster, stories, apis_new_at):
    # This release's tail reads the next one's events by their published schema.
    tail = splitroute("events", "tail", "--from-start", "--json", env=cluster.env)
    notes = defaultdict(dict)
    for event in (json.loads(line)["value"] for line in tail.stdout.splitlines()):
        notes[event["key"]][event["sequence"]] = event.get("next_note", "")
    # Once the API was new, no engine decided an acceptance without its note, or dropped it from the state.
    accepted = sorted(
        (s for s in stories if not s.rejected and next_release.is_noted(s.id)), key=lambda s: s.sent_at["accept"]
    )
    kept = [notes[story.id][max(notes[story.id])] == next_release.NOTE for story in accepted]
    assert sum(kept) >= 5
    for story, has_note in zip(accepted, kept, strict=True):
        assert has_note or story.sent_at["accept"] < apis_new_at, story.id
        assert has_note or next_release.NOTE not in notes[story.id].values(), story.id

    database = await asyncpg.connect(cluster.env["SPLITROUTE_DATABASE_URL"])
    stored = await database.fetchval("SELECT count(next_note) FROM events")
    await database.close()
    assert stored == sum(map(len, notes.values()))
