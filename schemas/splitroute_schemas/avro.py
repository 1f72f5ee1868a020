"""Derives Avro schemas from typed records, and keeps every version that has been written."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from fastavro.schema import fingerprint, to_parsing_canonical_form
from msgspec import inspect

from splitroute_schemas.record import Record

Schema = dict[str, Any]

KEPT = Path(__file__).with_name("avsc")
SINGLE_OBJECT_MAGIC = b"\xc3\x01"
_PRIMITIVES = {
    inspect.NoneType: "null",
    inspect.BoolType: "boolean",
    inspect.IntType: "long",
    inspect.StrType: "string",
    inspect.BytesType: "bytes",
    # Not an Avro enum: a reader of an old schema would fail on a new symbol.
    inspect.LiteralType: "string",
}


def schema_of(record_type: type[Record]) -> Schema:
    schema: Schema = _translate(inspect.type_info(record_type), set())
    return {"namespace": "splitroute", **schema}


def marker_of(schema: Schema) -> bytes:
    """The ten bytes that start a record in Avro's single-object encoding."""
    return SINGLE_OBJECT_MAGIC + bytes.fromhex(fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO"))


def kept_versions(name: str, folder: Path = KEPT) -> Iterator[Schema]:
    """Oldest first."""
    for path in sorted(folder.glob(f"{name}.*.avsc"), key=lambda path: int(path.suffixes[0][1:])):
        yield json.loads(path.read_text())


def keep(record_type: type[Record], folder: Path = KEPT) -> Path | None:
    """Saves the record's schema as a new version if its encoding has changed, and returns that file."""
    schema = schema_of(record_type)
    versions = list(kept_versions(schema["name"], folder))
    changed = not versions or marker_of(versions[-1]) != marker_of(schema)
    path = folder / f"{schema['name']}.{len(versions) + changed}.avsc"
    path.write_text(json.dumps(schema, indent=2) + "\n")
    return path if changed else None


def _translate(info: inspect.Type, defined: set[str]) -> Any:
    match info:
        case inspect.ListType():
            return {"type": "array", "items": _translate(info.item_type, defined)}
        case inspect.DictType():
            return {"type": "map", "values": _translate(info.value_type, defined)}
        case inspect.UnionType():
            # Avro takes a union's default from its first branch.
            branches = sorted(info.types, key=lambda branch: not isinstance(branch, inspect.NoneType))
            return [_translate(branch, defined) for branch in branches]
        case inspect.StructType():
            name = info.cls.__name__
            if name in defined:
                return name
            defined.add(name)
            doc = " ".join((info.cls.__doc__ or "").split())
            fields = [_field(field, defined) for field in info.fields]
            return {"type": "record", "name": name, **({"doc": doc} if doc else {}), "fields": fields}
    return _PRIMITIVES[type(info)]


def _field(field: inspect.Field, defined: set[str]) -> Schema:
    described = {"name": field.name, "type": _translate(field.type, defined)}
    if not field.required:
        default = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
        described["default"] = "" if default == b"" else msgspec.to_builtins(default)
    return described
