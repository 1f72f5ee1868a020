"""Three brokers, PostgreSQL, the simulator and every service, restarted when they end as an orchestrator would."""

import asyncio
import base64
import secrets
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, nullcontext

from chaos.probes import is_ready, owned_partitions
from integration.cluster import Cluster
from integration.waiting import eventually
from splitroute_cli.services import PIPELINE
from splitroute_common.kafka.admin import create_topics
from splitroute_stack.kafka_cluster import BROKERS, kafka_cluster
from splitroute_stack.postgres import LocalPostgres

INGRESS = "webhook-ingress"
STATEFUL = ("split-engine", "transfer-agent", "refund-agent", "notifier")
# The simulator posts its webhooks to one address.
REPLICATED = tuple(service for service in PIPELINE if service != INGRESS)

PARTITIONS = 6
ANSWER_TIMEOUT_S = 60
CALL_DEADLINE_S = 10
CALL_TIMEOUT_S = 5
# Less than a worker's watchdog allows, so that a restart cannot hide a stall.
RECOVERY_PATIENCE_S = 120

_TIMINGS = {
    "SPLITROUTE_SESSION_TIMEOUT_S": 6,
    "SPLITROUTE_CALL_DEADLINE_SECONDS": CALL_DEADLINE_S,
    "SPLITROUTE_CALL_TIMEOUT_SECONDS": CALL_TIMEOUT_S,
    "SPLITROUTE_FIRST_RETRY_SECONDS": 1,
    "SPLITROUTE_FIRST_POLL_SECONDS": 5,
    "SPLITROUTE_CAPTURE_POLL_MINUTES": 0.5,
    "SPLITROUTE_ANSWER_WARNING_MINUTES": ANSWER_TIMEOUT_S / 120,
    "SPLITROUTE_ANSWER_TIMEOUT_MINUTES": ANSWER_TIMEOUT_S / 60,
    "SPLITROUTE_WEBHOOK_FIRST_RETRY_SECONDS": 1,
}


class Installation:
    def __init__(self, cluster, brokers, postgres):
        self.cluster = cluster
        self.brokers = brokers
        self.postgres = postgres
        self.unplanned_exits = []
        # The ledger cannot be ready without PostgreSQL, so its time to recover runs only between outages.
        self.postgres_turn = asyncio.Lock()
        self._in_hand = set()

    @contextmanager
    def in_hand(self, *children):
        """These may end without being restarted or counted."""
        self._in_hand.update(children)
        try:
            yield
        finally:
            self._in_hand.difference_update(children)

    async def supervise(self):
        while True:
            for child in self.cluster.services:
                if not child.running and child not in self._in_hand:
                    self.unplanned_exits.append(f"{child.name}, code {child.returncode}: {child.log_tail(1)[-1500:]}")
                    child.start()
            await asyncio.sleep(1)

    async def at_work(self, service):
        """Returns once every replica is ready, and has its share of any partitions."""
        replicas = self.cluster.replicas[service]

        async def unready():
            return [child.name for child in replicas if not await is_ready(child)]

        async with self.postgres_turn if service == "ledger" else nullcontext():
            await patiently(unready, lambda names: not names)
        if service in STATEFUL:
            await self.shared_among(replicas)

    async def shared_among(self, replicas):
        async def shares():
            return {child.name: await owned_partitions(child) for child in replicas}

        await patiently(shares, lambda owned: all(owned.values()) and sum(owned.values()) == PARTITIONS)


async def patiently(look, holds=bool, every_s=1):
    return await eventually(look, holds, RECOVERY_PATIENCE_S, lambda _: every_s)


@asynccontextmanager
async def install(data, sink_url, engines):
    async with AsyncExitStack() as cleanup:
        postgres = LocalPostgres(data / "postgres")
        cleanup.callback(postgres.stop)
        postgres.start()
        brokers = cleanup.enter_context(kafka_cluster(data / "kafka"))
        cluster = Cluster(
            data,
            {
                "SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS": ",".join(broker.bootstrap_servers for broker in brokers),
                "SPLITROUTE_TOPIC_PREFIX": "chaos",
                "SPLITROUTE_PARTITIONS": str(PARTITIONS),
                "SPLITROUTE_REPLICATION_FACTOR": str(BROKERS),
                "SPLITROUTE_DATABASE_URL": postgres.url,
                "SPLITROUTE_ENCRYPTION_KEYS": _new_key(),
                "SPLITROUTE_WEBHOOK_URL": sink_url,
                "SPLITROUTE_WEBHOOK_SECRET": f"whsec_{_new_key()}",
            },
        )
        cluster.env |= {name: str(value) for name, value in _TIMINGS.items()}
        for service in REPLICATED:
            for _ in range(engines if service == "split-engine" else 2):
                cluster.add(service)
        cleanup.callback(cluster.stop)
        await create_topics(cluster.settings)
        await cluster.start()
        installation = Installation(cluster, brokers, postgres)
        cleanup.callback(asyncio.create_task(installation.supervise()).cancel)
        yield installation


def _new_key():
    return base64.b64encode(secrets.token_bytes(32)).decode()
