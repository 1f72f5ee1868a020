"""Confluent's framing, against a stand-in for the registry."""

import asyncio

import msgspec
import pytest

from integration.kafka import read_topic
from integration.waiting import eventually
from interop.confluent import THEIR_FIELDS, deserialized, serialized
from splitroute_cli.install import publish_release
from splitroute_common.host import Host
from splitroute_common.kafka import registry as our_client
from splitroute_common.kafka.admin import TopicWatch
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.kafka.registry import CommandReader
from splitroute_common.kafka.releases import read_releases, require_published
from splitroute_common.settings import CannotStart, KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, UnreadableRecord, encode
from splitroute_schemas.events import PaymentEvent, PlatformCommand, Posting

EVENT = PaymentEvent(
    key="1", sequence=1, name="इडली", at_ms=3, postings=[Posting(account="a", party="", amount_paise=-5)]
)
COMMAND = {"id": "c1", "order_id": "o1", "action": "accept"}


@pytest.fixture
def reader(registry):
    return CommandReader(KafkaSettings(kafka_bootstrap_servers="unused", **registry.settings))


def test_after_migrate_public_records_are_framed_without_the_registrys_help(installation, registry):
    settings = KafkaSettings(**registry.settings)
    with pytest.raises(CannotStart, match="not registered"):
        require_published(settings, [])
    publish_release(settings)
    assert registry.subjects == {f"{settings.name_of(topic)}-value" for topic in topics.ALL if topic.public}

    async def write():
        host = Host()
        await TopicWatch(host, settings, "split-engine").topic_ids()
        producer = Producer(host, settings)
        for topic in (topics.PAYMENT_EVENTS, topics.STRAYS):
            producer.send(Outgoing(topic, b"1", encode(EVENT)))
        await producer.acknowledged()

    registry.down = True
    asyncio.run(write())
    [public], [private] = (read_topic(settings, topic) for topic in (topics.PAYMENT_EVENTS, topics.STRAYS))
    assert Decoder(PaymentEvent).decode(public.value()) == EVENT
    assert private.value() == encode(EVENT)
    assert registry.turned_away == 0
    with pytest.raises(CannotStart, match="cannot register"):
        publish_release(settings)

    registry.down = False
    assert deserialized(registry, [public.value()]) == [msgspec.to_builtins(EVENT)]
    registry.schemas.reverse()
    with pytest.raises(CannotStart, match="not the registry that they were written with"):
        publish_release(settings)
    [release] = read_releases(settings)
    with pytest.raises(CannotStart, match="have not been published"):
        require_published(settings, [msgspec.structs.replace(release, schemas_digest="an earlier release's")])


async def test_a_command_in_a_schema_of_the_platforms_own_waits_out_an_outage(registry, reader, monkeypatch):
    monkeypatch.setattr(our_client, "RETRY_AFTER_S", 0.01)
    value, expected = serialized(registry, COMMAND | {"trace": 7}), PlatformCommand(**COMMAND)
    registry.down = True
    reading = asyncio.create_task(reader.read(value))
    await eventually(lambda: asyncio.sleep(0, registry.turned_away > 1))
    assert not reading.done()
    registry.down = False
    assert await reading == expected

    registry.down = True
    assert await reader.read(value) == await reader.read(encode(expected)) == expected


async def test_a_command_that_can_never_be_read_is_refused_with_the_cause(registry, reader):
    good = serialized(registry, COMMAND)
    causes = {
        serialized(registry, COMMAND, THEIR_FIELDS[:-1]): "does not fit PlatformCommand",
        good[:-1]: "damaged",
        good + b"\0": "left over",
        b"\0\0\0\1\0" + good[5:]: "no schema with id 256",
        b"\0\xff\xff\xff\xff": "not a schema's id",
        b"\0\0": "does not start with",
    }
    for value, cause in causes.items():
        with pytest.raises(UnreadableRecord, match=cause):
            await reader.read(value)
    with pytest.raises(UnreadableRecord, match="SPLITROUTE_SCHEMA_REGISTRY_URL is not set"):
        await CommandReader().read(good)
