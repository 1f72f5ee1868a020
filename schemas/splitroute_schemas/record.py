"""The base of everything that is written to Kafka."""

import msgspec


class Record(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, gc=False):
    """A typed record. Its Avro schema is derived from its fields, so a new field needs a default.

    An unknown field is an error, so that no release can drop a later one's data without noticing.
    Records form trees, so the garbage collector need not track them.
    """


class StateRecord(Record, kw_only=True, omit_defaults=True):
    """A part of a state that is rewritten on every input. A field that holds its default is left out."""


class PublicRecord(Record, kw_only=True):
    """One that others' programs read or write. It is encoded as Avro, and the rest as MessagePack."""
