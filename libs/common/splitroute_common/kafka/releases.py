"""Publishes this release's description, and reads those of the others."""

import hashlib
import time
from contextlib import closing
from functools import partial

import msgspec
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition

from splitroute_common.kafka.config import client_config
from splitroute_common.logs import log
from splitroute_common.settings import CannotStart, KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.releases import NotKnownYet, Release, catalog, schemas_digest

_PARTITION = 0
_READ_TIMEOUT_S = 3
_MIGRATE_TIMEOUT_S = 30


def read_releases(settings: KafkaSettings, timeout_s: float = _READ_TIMEOUT_S) -> list[Release]:
    """Oldest first. Blocks, and raises KafkaException."""
    config = {
        "group.id": f"{settings.topic_prefix}.{topics.RELEASES.name}",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "fetch.wait.max.ms": 0,
    }
    releases, deadline = [], time.monotonic() + timeout_s
    with closing(Consumer(client_config(settings) | config)) as consumer:
        consumer.assign([TopicPartition(settings.name_of(topics.RELEASES), _PARTITION, OFFSET_BEGINNING)])
        while (message := consumer.poll(max(0, deadline - time.monotonic()))) is not None:
            if (error := message.error()) is None:
                releases.append(msgspec.json.decode(message.value() or b"", type=Release))
            elif error.code() == KafkaError._PARTITION_EOF:
                return releases
            elif error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise KafkaException(error)
    raise KafkaException(KafkaError(KafkaError._TIMED_OUT))


def connect_catalog(settings: KafkaSettings) -> None:
    catalog.fetch = partial(_fetch, settings)


def require_published(settings: KafkaSettings, releases: list[Release]) -> None:
    """An earlier release would take the records of one that has not been published for damaged ones."""
    ours = [release for release in releases if release.schemas_digest == schemas_digest()]
    if releases and not ours:
        raise CannotStart("this release's schemas have not been published: run `splitroute migrate`")
    if settings.schema_registry_url and not any(release.markers_by_registry_id for release in ours):
        raise CannotStart(
            "the schemas are not registered: run `splitroute migrate` with SPLITROUTE_SCHEMA_REGISTRY_URL"
        )


def publish(settings: KafkaSettings, release: Release) -> None:
    try:
        published = read_releases(settings, _MIGRATE_TIMEOUT_S)
    except KafkaException as error:
        raise CannotStart(f"cannot read {settings.name_of(topics.RELEASES)}: {error.args[0].str()}") from error
    if release in published:
        return
    for earlier in published:
        for registry_id, marker in release.markers_by_registry_id.items():
            if earlier.markers_by_registry_id.get(registry_id, marker) != marker:
                raise CannotStart(
                    f"the registry gives id {registry_id} to another schema than the one that our records carry it "
                    "for: it is not the registry that they were written with"
                )
    value, errors = msgspec.json.encode(release), []
    config = {"acks": "all", "compression.type": "gzip", "message.timeout.ms": _MIGRATE_TIMEOUT_S * 1000}
    producer = Producer(client_config(settings) | config)
    key = hashlib.sha256(value).hexdigest()
    producer.produce(settings.name_of(topics.RELEASES), value, key, _PARTITION, lambda error, _: errors.append(error))
    producer.flush()
    if errors != [None]:
        raise CannotStart(f"cannot publish this release's schemas: {errors[0]}")


def _fetch(settings: KafkaSettings) -> list[Release]:
    """It holds up the caller's event loop, which happens a few times in an upgrade and never otherwise."""
    try:
        return read_releases(settings)
    except KafkaException as error:
        log.warning("releases_not_read", error=str(error))
        raise NotKnownYet("Kafka cannot say just now which release wrote this") from error
