"""Has Kafka's cleaner compact a changelog now, which it would otherwise leave alone for two days.

That wait lets every key be rewritten after a replaced owner's late, stale write, which compaction would keep.
A run is too short for the rewrite, so the schedule compacts before any fault that replaces a living owner.
"""

import asyncio
from collections import Counter

from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

from chaos.installation import patiently
from integration.kafka import read_topic
from splitroute_common.durable.entry import version_of
from splitroute_schemas import topics

_EAGER = {"min.compaction.lag.ms": "0", "segment.ms": "2000", "min.cleanable.dirty.ratio": "0.01"}


async def compact(settings, service):
    """Returns how many records were removed, once every partition has lost some."""
    [topic] = [topic for topic in topics.ALL if topic.name == f"{service}-state"]

    async def read():
        return await asyncio.to_thread(read_topic, settings, topic)

    async def removed():
        held, ends = Counter(), {}
        for message in await read():
            held[message.partition()] += 1
            ends[message.partition()] = message.offset() + 1
        return [ends.get(partition, 0) - held[partition] for partition in range(settings.partitions)]

    stale = _keys_that_end_stale(await read())
    assert not stale, f"a replaced owner wrote last to {len(stale)} keys, so it is too soon to compact"
    await _configure(settings, topic, _EAGER)
    try:
        return sum(await patiently(removed, all, every_s=3))
    finally:
        await _configure(settings, topic, {name: topic.config.get(name) for name in _EAGER})


def _keys_that_end_stale(messages):
    last, highest = {}, {}
    for message in messages:
        key = message.partition(), message.key()
        last[key] = version_of(message.value())
        highest[key] = max(last[key], highest.get(key, b""))
    return [key for key in last if last[key] < highest[key]]


async def _configure(settings, topic, config):
    """None puts a setting back to the broker's default."""
    entries = [
        ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET if value else AlterConfigOpType.DELETE)
        for name, value in config.items()
    ]
    admin = AdminClient({"bootstrap.servers": settings.kafka_bootstrap_servers})
    resource = ConfigResource("topic", settings.name_of(topic), incremental_configs=entries)
    await asyncio.wrap_future(admin.incremental_alter_configs([resource])[resource])
