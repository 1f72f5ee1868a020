"""The base of everything that is written to Kafka."""

import msgspec


class Record(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """A typed record. Its Avro schema is derived from its fields, so a new field needs a default.

    An unknown field is an error, so that no release can drop a later one's data without noticing.
    """
