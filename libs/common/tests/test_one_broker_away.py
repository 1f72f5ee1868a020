"""A service stays ready, and another can start, while one broker of three is dead."""

import asyncio
import signal

import pytest

from splitroute_common.host import Host
from splitroute_common.kafka import admin
from splitroute_common.settings import KafkaSettings
from splitroute_stack.kafka_cluster import kafka_cluster

# Each client asks a broker that Kafka picks at random, so it takes this many for one to pick the dead one.
CLIENTS = 20


@pytest.fixture
def brokers(tmp_path):
    with kafka_cluster(tmp_path) as brokers:
        yield brokers
        for broker in brokers:
            broker.process.signal(signal.SIGKILL)


async def test_no_service_becomes_unready(brokers, monkeypatch, until):
    servers = ",".join(broker.bootstrap_servers for broker in brokers)
    settings, host = KafkaSettings(kafka_bootstrap_servers=servers, partitions=1), Host()
    await admin.create_topics(settings)
    describe, answered, readiness = admin._describe, set(), set()

    async def describe_and_note(client, *arguments):
        ids = await describe(client, *arguments)
        answered.add(id(client))
        return ids

    def every_client_is_answered():
        readiness.update(watch.reachable for watch in watches)
        return len(answered) == CLIENTS + 1 or False in readiness

    try:
        watches = [admin.TopicWatch(host, settings, "webhook-ingress") for _ in range(CLIENTS)]
        await until(lambda: host.failed or all(watch.reachable for watch in watches))
        assert not host.failed

        brokers[0].process.signal(signal.SIGKILL)
        monkeypatch.setattr(admin, "_describe", describe_and_note)
        newcomer = admin.TopicWatch(host, settings, "webhook-ingress")

        await until(every_client_is_answered)
        assert readiness == {True}
        assert await asyncio.wait_for(newcomer.topic_ids(), 60)
    finally:
        await host._cancel_tasks()
