"""A short way to write JSON Schema."""

from collections.abc import Iterable
from typing import Any

Schema = dict[str, Any]


class Named(Schema):
    """A schema that the document holds once, and refers to by name."""

    def __init__(self, name: str, schema: Schema) -> None:
        super().__init__(schema)
        self.name = name


def record(**fields: Schema) -> Schema:
    """An object that always has each of these."""
    return {"type": "object", "properties": fields, "required": list(fields)}


def extended(base: Schema, **fields: Schema) -> Schema:
    return {"type": "object", "properties": base["properties"] | fields, "required": [*base["required"], *fields]}


def perhaps_with(base: Schema, **fields: Schema) -> Schema:
    return extended(base, **fields) | {"required": base["required"]}


def only(base: Schema, names: Iterable[str]) -> Schema:
    return record(**{name: base["properties"][name] for name in names})


def each(schema: Schema, names: str) -> dict[str, Schema]:
    return dict.fromkeys(names.split(), schema)


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def map_of(value: Schema) -> Schema:
    return {"type": "object", "additionalProperties": value}


def choice(*values: str) -> Schema:
    return {"type": "string", "enum": list(values)}


def either(*schemas: Schema) -> Schema:
    """Plain types become one schema with several types, which tools read better than alternatives."""
    if any(isinstance(schema, Named) or schema.get("type") in (None, "object") for schema in schemas):
        return {"anyOf": list(schemas)}
    return {name: value for schema in schemas for name, value in schema.items()} | {
        "type": [schema["type"] for schema in schemas]
    }


def or_null(schema: Schema) -> Schema:
    return narrowed(either(schema, NULL), {})


def narrowed(schema: Schema, rules: Schema) -> Schema:
    """A choice that may be null has to list null too."""
    merged = schema | rules
    if "enum" in merged and "null" in merged["type"] and None not in merged["enum"]:
        merged["enum"] = [*merged["enum"], None]
    return merged


def says(description: str, schema: Schema) -> Schema:
    return schema | {"description": description}


def page_of(name: str, item: Schema, **more: Schema) -> Schema:
    return record(**more, **{name: list_of(item)}, next_cursor=NEXT_CURSOR)


NULL: Schema = {"type": "null"}
TEXT: Schema = {"type": "string"}
FLAG: Schema = {"type": "boolean"}
TRUE: Schema = {"type": "boolean", "const": True}
INTEGER: Schema = {"type": "integer", "format": "int64"}
NUMBER: Schema = {"type": "number"}
TIME: Schema = {"type": "string", "format": "date-time"}
DAY: Schema = {"type": "string", "format": "date"}
OBJECT: Schema = {"type": "object"}
TEXT_OR_NULL, TIME_OR_NULL, INTEGER_OR_NULL = map(or_null, (TEXT, TIME, INTEGER))
NEXT_CURSOR = says("Pass it back as `cursor` until it is null", TEXT_OR_NULL)
