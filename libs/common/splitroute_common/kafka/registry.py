"""The two uses of a Schema Registry: `migrate` registers our schemas, and payments-api asks for the platform's.

The ids are published with the release, so no service needs the registry to write or read our own records.
"""

import asyncio
import json
from contextlib import closing
from typing import TYPE_CHECKING, Any

from splitroute_common.logs import log
from splitroute_common.settings import CannotStart, KafkaSettings
from splitroute_schemas.avro import Schema, kept_versions, marker_of
from splitroute_schemas.codec import CONFLUENT_HEADER_BYTES, Decoder, UnreadableRecord, decode_foreign, head_of
from splitroute_schemas.events import PlatformCommand
from splitroute_schemas.public import PUBLIC
from splitroute_schemas.releases import catalog

if TYPE_CHECKING:
    from confluent_kafka.schema_registry import SchemaRegistryClient

RETRY_AFTER_S = 1.0

_SCHEMA_NOT_FOUND = 40403


def _client(settings: KafkaSettings) -> "closing[SchemaRegistryClient]":
    from confluent_kafka.schema_registry import SchemaRegistryClient  # slow to import, and seldom used

    config: dict[str, Any] = {"url": str(settings.schema_registry_url), "timeout": 5, "max.retries": 0}
    if password := settings.schema_registry_password:
        config["basic.auth.user.info"] = f"{settings.schema_registry_username}:{password.get_secret_value()}"
    if settings.schema_registry_ca_file:
        config["ssl.ca.location"] = str(settings.schema_registry_ca_file)
    return closing(SchemaRegistryClient(config))


def register(settings: KafkaSettings) -> dict[int, str]:
    """Registers every version of each public record under `TOPIC-value`, and returns their markers by id."""
    if settings.schema_registry_url is None:
        return {}
    from confluent_kafka.schema_registry import Schema as Registered

    markers = {}
    try:
        with _client(settings) as registry:
            for public in PUBLIC:
                subject = f"{settings.name_of(public.topic)}-value"
                for schema in kept_versions(public.record.__name__):
                    registry_id = registry.register_schema(subject, Registered(json.dumps(schema), "AVRO"))
                    markers[registry_id] = marker_of(schema).hex()
    except Exception as error:  # its own, or those of the HTTP library that it happens to use
        raise CannotStart(f"cannot register the schemas at SPLITROUTE_SCHEMA_REGISTRY_URL: {error}") from error
    return markers


class CommandReader:
    """Reads the platform's commands in either framing. It never asks Kafka about a sender's bytes."""

    def __init__(self, settings: KafkaSettings | None = None) -> None:
        self._settings = settings
        self._ours = Decoder(PlatformCommand)
        self._theirs: dict[bytes, Schema] = {}

    async def read(self, value: bytes | None) -> PlatformCommand:
        """Waits while the registry cannot say what a new id means, since the order's later commands must not pass."""
        data = value or b""
        if self._ours.reads(data):
            return self._ours.decode(data)
        head = head_of(data)
        writer = self._theirs.get(head) or catalog.writer_of(head, may_fetch=False)
        if writer is None:
            if len(head) != CONFLUENT_HEADER_BYTES:
                raise UnreadableRecord("the record does not start with the fingerprint of a known Avro schema")
            writer = self._theirs[head] = await self._look_up(int.from_bytes(head[1:], "big"))
        return decode_foreign(data[len(head) :], writer, PlatformCommand)

    async def _look_up(self, registry_id: int) -> Schema:
        if self._settings is None or self._settings.schema_registry_url is None:
            raise UnreadableRecord("the record has Confluent's framing, and SPLITROUTE_SCHEMA_REGISTRY_URL is not set")
        while True:
            try:
                return await asyncio.to_thread(_fetch_schema, self._settings, registry_id)
            except UnreadableRecord:
                raise
            except Exception as error:
                log.warning("schema_registry_unavailable", schema_id=registry_id, error=str(error))
                await asyncio.sleep(RETRY_AFTER_S)


def _fetch_schema(settings: KafkaSettings, registry_id: int) -> Schema:
    from confluent_kafka.schema_registry.error import SchemaRegistryError

    if not 0 < registry_id < 2**31:  # a registry answers these with a 404 like any proxy's
        raise UnreadableRecord(f"{registry_id} is not a schema's id")
    try:
        with _client(settings) as registry:
            found = registry.get_schema(registry_id)
    except SchemaRegistryError as error:
        if error.error_code == _SCHEMA_NOT_FOUND:
            raise UnreadableRecord(f"the registry has no schema with id {registry_id}") from error
        raise
    if found.schema_type not in (None, "AVRO"):
        raise UnreadableRecord(f"schema {registry_id} is {found.schema_type}, not Avro")
    schema: Schema = json.loads(found.schema_str or "")
    return schema
