"""An installation's services as separate processes, beside a simulated Razorpay."""

import asyncio
import os
import secrets
from collections import Counter
from contextlib import asynccontextmanager, contextmanager

import aiohttp
import uvloop
from prometheus_client.parser import text_string_to_metric_families

from integration.client import Client
from integration.staff import staff_token
from integration.waiting import eventually
from splitroute_cli.children import Child, service_child, simulator_child, stop_all
from splitroute_cli.install import InstallSettings
from splitroute_cli.services import PIPELINE
from splitroute_common.clock import now_ms
from splitroute_common.rupees import in_ist
from splitroute_ledger.migrate import migrate
from splitroute_stack.ports import free_port

WEBHOOK_PATH = "/api/v1/payment/webhook/razorpay"
SIMULATOR_LIST_LAG_S = 1

_SHORT_TIMINGS = {
    "SPLITROUTE_SESSION_TIMEOUT_S": "4",
    "SPLITROUTE_ACCOUNT_COOLING_HOURS": "0",
    "SPLITROUTE_CALL_DEADLINE_SECONDS": "5",
    "SPLITROUTE_CALL_TIMEOUT_SECONDS": "3",
    "SPLITROUTE_LIST_LAG_SECONDS": str(2 * SIMULATOR_LIST_LAG_S),
    "SPLITROUTE_FIRST_RETRY_SECONDS": "0.3",
    "SPLITROUTE_FIRST_POLL_SECONDS": "1",
}


def environment_without_settings():
    """A developer's own settings could name a real gateway or platform."""
    ours = ("SPLITROUTE_", "RAZORPAY_")
    return {name: v for name, v in os.environ.items() if not name.startswith(ours) or name == "SPLITROUTE_CACHE_DIR"}


def unscheduled():
    """Settings under which no health check or daily reconciliation falls in the middle of a test.

    The reconciliation cannot be switched off, so it is due at once, while the books are empty.
    """
    return {"SPLITROUTE_HEALTH_CHECK_EVERY_S": "0", "SPLITROUTE_RECONCILE_HOUR_IST": str(in_ist(now_ms()).hour)}


class Cluster:
    """`installation` names the topics and database. The ingress and the simulator are given; `add` the rest."""

    def __init__(self, data, installation):
        self.data = data
        self.env = dict.fromkeys(os.environ.keys() - environment_without_settings().keys(), "")
        self.env |= installation | _SHORT_TIMINGS
        self.env |= {
            "SPLITROUTE_API_KEY": secrets.token_hex(16),
            "RAZORPAY_KEY_ID": "rzp_test_cluster",
            "RAZORPAY_KEY_SECRET": secrets.token_hex(16),
            "RAZORPAY_WEBHOOK_SECRET": secrets.token_hex(16),
        }
        self.replicas = {}
        self._added = Counter()
        self.ingress = self.add("webhook-ingress")
        self.simulator = simulator_child(self.ingress.url + WEBHOOK_PATH, data, self.env)
        self.env["RAZORPAY_BASE_URL"] = self.simulator.url

    def add(self, service, **settings):
        replicas = self.replicas.setdefault(service, [])
        self._added[service] += 1
        replicas.append(service_child(service, self.data, self.env | settings, f"{service}-{self._added[service]}"))
        return replicas[-1]

    def add_missing(self, services=PIPELINE):
        """One replica of each service that has none."""
        for service in services:
            if service not in self.replicas:
                self.add(service)

    def add_console(self):
        """In front of the first API. It must be told its own address."""
        port, api = free_port(), self.replicas["payments-api"][0]
        env = self.env | {"SPLITROUTE_API_URL": api.url, "SPLITROUTE_CONSOLE_URL": f"http://127.0.0.1:{port}"}
        self.replicas["console"] = [Child("console", ["serve", "console"], port, self.data, env)]
        return self.replicas["console"][0]

    @property
    def services(self):
        return [child for replicas in self.replicas.values() for child in replicas]

    async def start(self):
        """Returns when every process is ready. Call `stop` even if this raises."""
        await migrate(self.settings)
        children = [self.simulator, *self.services]
        for child in children:
            child.start()
        for child in children:
            await ready(child)
        async with self.client() as client:
            await client.simulator("PATCH", "switches", {"list_lag_s": SIMULATOR_LIST_LAG_S})

    def stop(self):
        stop_all(self.services)
        self.simulator.stop()

    @contextmanager
    def running(self, *payees):
        """For a fixture: started, with these payees onboarded, and stopped at the end."""

        async def start():
            await self.start()
            async with self.client() as client:
                await asyncio.gather(*map(client.onboard, payees))

        try:
            uvloop.run(start())
            yield self
        finally:
            self.stop()

    @property
    def settings(self):
        names = ("kafka_bootstrap_servers", "topic_prefix", "partitions", "replication_factor", "database_url")
        return InstallSettings(**{name: self.env[f"SPLITROUTE_{name.upper()}"] for name in names})

    @asynccontextmanager
    async def client(self, api=None):
        api = api or self.replicas["payments-api"][0]
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
            yield Client(http, api.url, self.simulator.url, self.env["SPLITROUTE_API_KEY"])

    async def staff(self, client, role, username=None):
        """The same client, as a member of staff."""
        return Client(client.http, client.api_url, self.simulator.url, await staff_token(self.env, role, username))


async def ready(child):
    async def look():
        require_running(child)
        return await child.is_ready(http)

    async with aiohttp.ClientSession() as http:
        await eventually(look)


def require_running(child):
    if not child.running:
        raise AssertionError(f"{child.name} ended by itself with code {child.returncode}:\n{child.log_tail(10)}")


async def owned_partitions(child):
    """0 while the process is not answering."""
    require_running(child)
    try:
        async with asyncio.timeout(5), aiohttp.request("GET", f"{child.url}/metrics") as response:
            families = text_string_to_metric_families(await response.text())
    except (aiohttp.ClientError, TimeoutError):
        return 0
    return sum(sample.value for f in families if f.name == "splitroute_owned_partitions" for sample in f.samples)
