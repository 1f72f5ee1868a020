"""Builds the Faust app, which supplies group membership, the agent and changelog recovery.

The private names used here are pinned with Faust's version, and each has a test.
"""

import asyncio
from typing import Any

import faust
from faust.app.base import BootStrategy
from faust.stores import memory
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from splitroute_common.durable.consumer import Consumer, Guard
from splitroute_common.durable.consumer_thread import CATCH_UP_FETCH_BYTES_MAX
from splitroute_common.durable.job import Job
from splitroute_common.kafka.config import tls_context
from splitroute_common.kafka.pacer import Pacer
from splitroute_common.settings import AgentSettings

_NEVER_S = 10**7


class _Transport(driver.Transport):
    Consumer = Consumer


class _Store(memory.Store[bytes, bytes]):
    """Tells Faust's recovery where to begin. The data is in the guard's RocksDB."""

    app: "App"

    def persisted_offset(self, tp: TP) -> int:
        return self.app.guard.recovered_to(tp.partition)

    def apply_changelog_batch(self, *_: Any, **__: Any) -> None:
        """`Consumer` has already stored these."""


class _Table(faust.Table[bytes, bytes]):
    def _new_store(self) -> _Store:
        return _Store("memory://", self.app, self, table_name=self.name, loop=self.loop)


class _ConsumeOnly(BootStrategy):
    enable_kafka_producer = False
    enable_web = False
    enable_sensors = False


class App(faust.App):
    guard: Guard
    pacer: Pacer
    fetch_bytes_max: int

    BootStrategy = _ConsumeOnly

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)


def _credentials(settings: AgentSettings) -> faust.SASLCredentials | faust.SSLCredentials | None:
    tls = tls_context(settings) if settings.kafka_uses_tls else None
    if settings.kafka_sasl_password is None:
        return faust.SSLCredentials(tls) if tls else None
    return faust.SASLCredentials(
        username=settings.kafka_sasl_username,
        password=settings.kafka_sasl_password.get_secret_value(),
        mechanism=settings.kafka_sasl_mechanism,
        ssl_context=tls,
    )


def build_app(settings: AgentSettings, job: Job, guard: Guard) -> App:
    settings.state_dir.mkdir(parents=True, exist_ok=True)
    app = App(
        f"{settings.topic_prefix}.{job.service}",
        broker=[f"kafka://{server.strip()}" for server in settings.kafka_bootstrap_servers.split(",")],
        broker_credentials=_credentials(settings),
        datadir=settings.state_dir / job.service,
        Table=_Table,
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        topic_partitions=settings.partitions,
        table_standby_replicas=settings.standby_replicas,
        consumer_group_instance_id=settings.group_instance_id,
        # A static member is handed its forerunner's assignment, which Faust refuses unless it names the same URL.
        canonical_url="http://localhost",
        broker_session_timeout=settings.session_timeout_s,
        broker_heartbeat_interval=min(1.0, settings.session_timeout_s / 3),
        broker_commit_interval=_NEVER_S,  # the checkpoints commit
        consumer_max_fetch_size=CATCH_UP_FETCH_BYTES_MAX,
        stream_recovery_delay=0,
        stream_wait_empty=False,
        loop=asyncio.get_running_loop(),
    )
    app.guard, app.pacer, app.fetch_bytes_max = guard, Pacer(job.pace), job.fetch_bytes_max
    changelog = app.topic(settings.name_of(job.changelog), acks=False, allow_empty=True, maxsize=131_072)
    app.Table("state", changelog_topic=changelog)
    # It would warn of each changelog that waits for its turn. The watchdog tells when recovery has stalled.
    app.tables.recovery.stats_interval = _NEVER_S  # type: ignore[attr-defined]

    async def apply(stream: Any) -> None:
        async for event in stream.events():
            for tp, records in event.message.value.items():
                guard.receive(tp.partition, records)

    app.agent(app.topic(settings.name_of(job.source), acks=False), name=job.service)(apply)
    return app
