"""Records to bytes and back. Each starts with a head that names its schema, and its encoding.

A public record is Avro, in the single-object encoding or in Confluent's framing. A private one is MessagePack by
field name, which is much quicker, behind the same fingerprint of its Avro schema.
"""

from collections.abc import Callable
from functools import cache, partial
from io import BytesIO
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from fastavro import parse_schema, schemaless_reader, schemaless_writer

from splitroute_schemas.avro import SINGLE_OBJECT_MAGIC, Schema, kept_versions, marker_of, schema_of
from splitroute_schemas.narrowing import narrowed
from splitroute_schemas.record import PublicRecord, Record
from splitroute_schemas.releases import LaterRelease, catalog
from splitroute_schemas.state import pack

R_co = TypeVar("R_co", bound=Record, covariant=True)

MARKER_BYTES = 10
CONFLUENT_HEADER_BYTES = 5

_PACKED_MAGIC = b"\xc1\x01"


class UnreadableRecord(ValueError):
    """The bytes are not one of the expected records, as any release writes them."""


@cache
def _current(record_type: type[Record]) -> tuple[bytes, Any]:
    """The head, and the schema to write Avro by, or None."""
    schema = schema_of(record_type)
    marker = marker_of(schema)
    return (marker, parse_schema(schema)) if issubclass(record_type, PublicRecord) else (_packed(marker), None)


def _packed(marker: bytes) -> bytes:
    return _PACKED_MAGIC + marker[2:]


def encode(record: Record) -> bytes:
    head, schema = _current(type(record))
    if schema is None:
        return head + pack(record)
    buffer = BytesIO()
    buffer.write(head)
    schemaless_writer(buffer, schema, msgspec.to_builtins(record))
    return buffer.getvalue()


def head_of(data: bytes) -> bytes:
    """The first bytes, which name the writer's schema. Empty if the framing is none of ours."""
    has_marker = data[:2] in (SINGLE_OBJECT_MAGIC, _PACKED_MAGIC)
    size = CONFLUENT_HEADER_BYTES if data[:1] == b"\0" else MARKER_BYTES if has_marker else 0
    return data[:size] if len(data) >= size else b""


def schema_id(head: bytes) -> bytes:
    """What the published releases know that head's schema by."""
    return SINGLE_OBJECT_MAGIC + head[2:] if head[:2] == _PACKED_MAGIC else head


def fields_reader(head: bytes, schema: Schema) -> Callable[[bytes], Any]:
    """Reads the bytes after that head as plain values."""
    return msgspec.msgpack.decode if head[:2] == _PACKED_MAGIC else partial(_read_avro, parse_schema(schema))


def in_confluent_framing(data: bytes) -> bytes:
    return catalog.confluent_headers_by_marker[data[:MARKER_BYTES]] + data[MARKER_BYTES:]


def decode_foreign(body: bytes, writer: Schema, record_type: type[R_co]) -> R_co:
    """Reads what another's schema wrote, by Avro's rules of resolution."""
    try:
        return msgspec.convert(_read_avro(writer, body, _current(record_type)[1]), record_type)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"[:200]
        raise UnreadableRecord(f"it is damaged, or its schema does not fit {record_type.__name__}: {reason}") from error


def _read_avro(writer: Any, body: bytes, reader: Any = None) -> Any:
    stream = BytesIO(body)
    fields = schemaless_reader(stream, writer, reader)
    # A length that was damaged to a smaller one can leave a record that reads well and says something else.
    if stream.read(1):
        raise UnreadableRecord("bytes are left over")
    return fields


@cache
def _is_kept(name: str) -> bool:
    return any(kept_versions(name))


class _Writer(NamedTuple):
    """`read_whole` raises ValidationError where the fields do not fit the record as they are."""

    record_type: type[Any]
    head_bytes: int
    read_whole: Callable[[bytes], Any]
    read_fields: Callable[[bytes], Any]
    drop_unknown: bool


def _writer(head: bytes, schema: Schema, record_type: type[Any], *, drop_unknown: bool) -> _Writer:
    read_fields = fields_reader(head, schema)

    def convert(body: bytes) -> Any:
        return msgspec.convert(read_fields(body), record_type)

    read_whole = msgspec.msgpack.Decoder(record_type).decode if head[:2] == _PACKED_MAGIC else convert
    return _Writer(record_type, len(head), read_whole, read_fields, drop_unknown)


class Decoder(Generic[R_co]):
    """Reads any of the given records in any framing, as written by any published release.

    It raises LaterRelease for one that it could read only in part. A reader that neither decides nor stores anything
    by it may take that part instead, with `drop_unknown`.
    """

    def __init__(self, *record_types: type[R_co], drop_unknown: bool = False) -> None:
        self._drop_unknown = drop_unknown
        self._types = {record_type.__name__: record_type for record_type in record_types}
        self._known: dict[bytes, _Writer] = {}
        for record_type in record_types:
            for schema in (*kept_versions(record_type.__name__), schema_of(record_type)):
                # What an earlier version has and this one lacks, we chose to remove.
                marker = marker_of(schema)
                for head in (marker,) if issubclass(record_type, PublicRecord) else (marker, _packed(marker)):
                    self._known[head] = _writer(head, schema, record_type, drop_unknown=True)
        self._our_markers = frozenset(self._known)

    def reads(self, data: bytes) -> bool:
        return data[:MARKER_BYTES] in self._our_markers

    def decode(self, data: bytes | None) -> R_co:
        data = data or b""
        writer = self._known.get(data[:MARKER_BYTES]) or self._writer_of(data)
        record_type, head_bytes, read_whole, read_fields, drop_unknown = writer
        record: R_co
        try:
            try:
                record = read_whole(data[head_bytes:])
            except msgspec.ValidationError:
                record = narrowed(read_fields(data[head_bytes:]), record_type, drop_unknown=drop_unknown)
        except LaterRelease:
            raise
        except Exception as error:  # fastavro raises whatever a damaged length or index happens to cause
            reason = error if isinstance(error, UnreadableRecord) else type(error).__name__
            raise UnreadableRecord(f"a damaged {record_type.__name__}: {reason}") from error
        return record

    def _writer_of(self, data: bytes) -> _Writer:
        head = head_of(data)
        if head not in self._known:
            schema = catalog.writer_of(schema_id(head)) if head else None
            if schema is None:
                raise UnreadableRecord("the record does not start with the fingerprint of a known Avro schema")
            if (record_type := self._types.get(schema["name"])) is None:
                if _is_kept(schema["name"]):
                    raise UnreadableRecord(f"a {schema['name']} does not belong here")
                raise LaterRelease(f"this release has no record {schema['name']}")
            drop_unknown = self._drop_unknown or marker_of(schema) in self._our_markers
            self._known[head] = _writer(head, schema, record_type, drop_unknown=drop_unknown)
        return self._known[head]
