"""Records to bytes and back, in Avro's single-object encoding."""

from functools import cache
from io import BytesIO
from typing import Any, Generic, TypeVar

import msgspec
from fastavro import parse_schema, schemaless_reader, schemaless_writer

from splitroute_schemas.avro import kept_versions, marker_of, schema_of
from splitroute_schemas.record import Record

R_co = TypeVar("R_co", bound=Record, covariant=True)

MARKER_BYTES = 10


class UnreadableRecord(ValueError):
    """The bytes are not one of the expected records, in any version that this release knows."""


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


class Decoder(Generic[R_co]):
    """Reads any of the given records, as written by this release or an earlier one."""

    def __init__(self, *record_types: type[R_co]) -> None:
        self._known: dict[bytes, tuple[type[R_co], Any]] = {}
        for record_type in record_types:
            for schema in (*kept_versions(record_type.__name__), schema_of(record_type)):
                self._known[marker_of(schema)] = record_type, parse_schema(schema)

    def reads(self, data: bytes) -> bool:
        return data[:MARKER_BYTES] in self._known

    def decode(self, data: bytes | None) -> R_co:
        known = self._known.get((data or b"")[:MARKER_BYTES])
        if data is None or known is None:
            raise UnreadableRecord("the record does not start with the fingerprint of a known Avro schema")
        record_type, schema = known
        body = BytesIO(data[MARKER_BYTES:])
        try:
            record = msgspec.convert(schemaless_reader(body, schema, None), record_type)
        except Exception as error:  # fastavro raises whatever a damaged length or index happens to cause
            raise UnreadableRecord(f"a damaged {record_type.__name__}: {type(error).__name__}") from error
        # A length that was damaged to a smaller one can leave a record that reads well and says something else.
        if body.read(1):
            raise UnreadableRecord(f"a damaged {record_type.__name__}: bytes are left over")
        return record
