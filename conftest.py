"""Real Kafka and PostgreSQL, started once for every test that asks for them. Each parallel worker has its own."""

import base64
import os
import secrets
import signal
from urllib.parse import urlsplit

import asyncpg
import pytest
import uvloop
from xdist.scheduler import LoadFileScheduling

from splitroute_common.kafka.admin import create_topics
from splitroute_common.settings import KafkaSettings
from splitroute_schemas.releases import catalog
from splitroute_stack.servers import servers as start_servers

LONGEST_FILE = "tests/integration/test_faults.py"
SHARING_ONE_CLUSTER = "tests/integration/journeys/"


class ByFixtures(LoadFileScheduling):
    """Gives a worker whole files, and all the journeys together, so that no cluster is started twice."""

    def _split_scope(self, nodeid):
        return SHARING_ONE_CLUSTER if nodeid.startswith(SHARING_ONE_CLUSTER) else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return ByFixtures(config, log)


def pytest_collection_modifyitems(items):
    """Begun last, the longest file would leave the other workers idle."""
    items.sort(key=lambda item: not item.nodeid.startswith(LONGEST_FILE))


@pytest.fixture(autouse=True)
def own_catalog():
    """It is one to a process, and would go on asking the brokers of an earlier test."""
    catalog.__init__()


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with start_servers(tmp_path_factory.mktemp("servers"), containers=True) as running:
        yield running
        if running.kafka:  # its data is thrown away, so a clean stop would only take time
            running.kafka.process.signal(signal.SIGKILL)


@pytest.fixture(scope="session")
def install(servers):
    """Makes an installation with topics and an empty database of its own, and returns its environment."""

    async def create(name, partitions):
        connection = await asyncpg.connect(servers.database_url)
        await connection.execute(f"CREATE DATABASE {name}")
        await connection.close()
        await create_topics(
            KafkaSettings(
                kafka_bootstrap_servers=servers.bootstrap_servers,
                topic_prefix=name,
                partitions=partitions,
                replication_factor=1,
            )
        )

    def install(partitions=2):
        name = f"t{secrets.token_hex(4)}"
        uvloop.run(create(name, partitions))
        return {
            "SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS": servers.bootstrap_servers,
            "SPLITROUTE_TOPIC_PREFIX": name,
            "SPLITROUTE_PARTITIONS": str(partitions),
            "SPLITROUTE_REPLICATION_FACTOR": "1",
            "SPLITROUTE_DATABASE_URL": urlsplit(servers.database_url)._replace(path=f"/{name}").geturl(),
            "SPLITROUTE_ENCRYPTION_KEYS": base64.b64encode(os.urandom(32)).decode(),
        }

    return install


@pytest.fixture
def installation(install, monkeypatch):
    """A fresh installation whose settings are in this process's environment."""
    environment = install()
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return environment
