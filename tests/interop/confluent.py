"""A platform that uses Confluent's serializers, and a schema of its own for commands."""

import json

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

# The serializers would otherwise ask the registry which subject goes with a topic.
_BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}
_CONTEXT = SerializationContext("theirs", MessageField.VALUE)

# In another order than ours, with a field that we lack, and without `body`.
THEIR_FIELDS = [
    {"name": "action", "type": {"type": "string", "avro.java.string": "String"}},
    {"name": "trace", "type": ["null", "long"], "default": None},
    {"name": "order_id", "type": "string"},
    {"name": "id", "type": "string"},
]


def serialized(registry, command, fields=THEIR_FIELDS):
    schema = json.dumps({"type": "record", "name": "PlatformCommand", "namespace": "com.example", "fields": fields})
    with SchemaRegistryClient(registry.client_config) as client:
        return AvroSerializer(client, schema, conf=_BY_TOPIC)(command, _CONTEXT)


def deserialized(registry, values):
    with SchemaRegistryClient(registry.client_config) as client:
        deserializer = AvroDeserializer(client, conf=_BY_TOPIC)
        return [deserializer(value, _CONTEXT) for value in values]
