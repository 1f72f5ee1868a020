"""Records to bytes and back, in Avro's single-object encoding or in Confluent's framing."""

from functools import cache
from io import BytesIO
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from fastavro import parse_schema, schemaless_reader, schemaless_writer

from splitroute_schemas.avro import SINGLE_OBJECT_MAGIC, Schema, kept_versions, marker_of, schema_of
from splitroute_schemas.narrowing import narrowed
from splitroute_schemas.record import Record
from splitroute_schemas.releases import LaterRelease, catalog

R_co = TypeVar("R_co", bound=Record, covariant=True)

MARKER_BYTES = 10
CONFLUENT_HEADER_BYTES = 5


class UnreadableRecord(ValueError):
    """The bytes are not one of the expected records, as any release writes them."""


@cache
def _current(record_type: type[Record]) -> tuple[bytes, Any]:
    schema = schema_of(record_type)
    return marker_of(schema), parse_schema(schema)


def encode(record: Record) -> bytes:
    marker, schema = _current(type(record))
    buffer = BytesIO()
    buffer.write(marker)
    schemaless_writer(buffer, schema, msgspec.to_builtins(record, builtin_types=(bytes,)))
    return buffer.getvalue()


def head_of(data: bytes) -> bytes:
    """The first bytes, which name the writer's schema in either framing. Empty if the framing is neither."""
    size = CONFLUENT_HEADER_BYTES if data[:1] == b"\0" else MARKER_BYTES if data[:2] == SINGLE_OBJECT_MAGIC else 0
    return data[:size] if len(data) >= size else b""


def in_confluent_framing(data: bytes) -> bytes:
    return catalog.confluent_headers_by_marker[data[:MARKER_BYTES]] + data[MARKER_BYTES:]


def decode_foreign(body: bytes, writer: Schema, record_type: type[R_co]) -> R_co:
    """Reads what another's schema wrote, by Avro's rules of resolution."""
    try:
        return msgspec.convert(read_body(body, writer, _current(record_type)[1]), record_type)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"[:200]
        raise UnreadableRecord(f"it is damaged, or its schema does not fit {record_type.__name__}: {reason}") from error


def read_body(body: bytes, writer: Any, reader: Any = None) -> Any:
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
    record_type: type[Any]
    schema: Any
    head_bytes: int
    drop_unknown: bool


class Decoder(Generic[R_co]):
    """Reads any of the given records in either framing, as written by any published release.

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
                self._known[marker_of(schema)] = _Writer(record_type, parse_schema(schema), MARKER_BYTES, True)
        self._our_markers = frozenset(self._known)

    def reads(self, data: bytes) -> bool:
        return data[:MARKER_BYTES] in self._our_markers

    def decode(self, data: bytes | None) -> R_co:
        data = data or b""
        record_type, schema, head_bytes, drop_unknown = self._known.get(data[:MARKER_BYTES]) or self._writer_of(data)
        record: R_co
        try:
            fields = read_body(data[head_bytes:], schema)
            try:
                record = msgspec.convert(fields, record_type)
            except msgspec.ValidationError:
                record = narrowed(fields, record_type, drop_unknown=drop_unknown)
        except LaterRelease:
            raise
        except Exception as error:  # fastavro raises whatever a damaged length or index happens to cause
            reason = error if isinstance(error, UnreadableRecord) else type(error).__name__
            raise UnreadableRecord(f"a damaged {record_type.__name__}: {reason}") from error
        return record

    def _writer_of(self, data: bytes) -> _Writer:
        head = head_of(data)
        if head not in self._known:
            schema = catalog.writer_of(head) if head else None
            if schema is None:
                raise UnreadableRecord("the record does not start with the fingerprint of a known Avro schema")
            if (record_type := self._types.get(schema["name"])) is None:
                if _is_kept(schema["name"]):
                    raise UnreadableRecord(f"a {schema['name']} does not belong here")
                raise LaterRelease(f"this release has no record {schema['name']}")
            drop_unknown = self._drop_unknown or marker_of(schema) in self._our_markers
            self._known[head] = _Writer(record_type, parse_schema(schema), len(head), drop_unknown)
        return self._known[head]
