"""Kafka and PostgreSQL in containers. testcontainers is a development dependency, so it is imported on use."""

import secrets
from contextlib import ExitStack, closing

from splitroute_stack.ports import LOOPBACK, free_port


def docker_answers() -> bool:
    try:
        from testcontainers.core.docker_client import DockerClient

        with closing(DockerClient(timeout=5).client) as client:
            return bool(client.ping())
    except Exception:  # No library, no engine or no permission: local processes serve in each case.
        return False


def start_kafka(cleanup: ExitStack) -> str:
    from testcontainers.community.kafka import KafkaContainer

    container = KafkaContainer().with_kraft()
    container.with_bind_ports(container.port, (LOOPBACK, free_port()))
    container.with_env("KAFKA_AUTO_CREATE_TOPICS_ENABLE", "false")
    container.with_env("KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS", "0")
    container.with_env("KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS", "1000")
    return str(cleanup.enter_context(container).get_bootstrap_server())


def start_postgres(cleanup: ExitStack) -> str:
    from testcontainers.community.postgres import PostgresContainer

    container = PostgresContainer("postgres:17", password=secrets.token_hex(24), driver=None)
    container.with_bind_ports(container.port, (LOOPBACK, free_port()))
    return str(cleanup.enter_context(container).get_connection_url())
