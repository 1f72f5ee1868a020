"""Real Kafka and PostgreSQL, started once for every test that asks for them."""

import base64
import os
import secrets
from urllib.parse import urlsplit

import asyncpg
import pytest
import uvloop

from splitroute_common.kafka.admin import create_topics
from splitroute_common.settings import KafkaSettings
from splitroute_stack.servers import servers as start_servers


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with start_servers(tmp_path_factory.mktemp("servers"), containers=True) as running:
        yield running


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
