"""The base of everything that is written to Kafka."""

import msgspec


class Record(msgspec.Struct, kw_only=True):
    """A typed record. Its Avro schema is derived from its fields, so a new field needs a default."""
