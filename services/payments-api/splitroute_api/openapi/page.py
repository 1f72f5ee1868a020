"""The document as one page, with no script and nothing from elsewhere."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt
from markupsafe import Markup

from splitroute_api.openapi.shapes import Schema

_MARKDOWN = MarkdownIt("commonmark", {"html": False})
_LIMITS = {
    "minimum": "at least {:,}",
    "maximum": "at most {:,}",
    "minLength": "length at least {:,}",
    "maxLength": "length at most {:,}",
    "maxItems": "at most {:,} entries",
    "pattern": "matches `{}`",
}


class Field(NamedTuple):
    """`kind` and `notes` are Markdown."""

    name: str
    kind: str
    notes: str
    required: bool


def render(document: dict[str, Any]) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {
        "markdown": lambda text: Markup(_MARKDOWN.render(text)),
        "inline": lambda text: Markup(_MARKDOWN.renderInline(text)),
        "pretty": lambda value: json.dumps(value, indent=2),
    }
    schemas = document["components"]["schemas"]

    def resolved(schema: Schema) -> Schema:
        return dict(schemas[_name(schema)]) if "$ref" in schema else schema

    sections: dict[str, list[Schema]] = {tag["name"]: [] for tag in document["tags"]}
    for path, methods in (document["paths"] | document["webhooks"]).items():
        for method, operation in methods.items():
            sections[operation["tags"][0]].append(operation | {"method": method, "path": path})
    return templates.get_template("page.html").render(
        document, sections=sections, fields=_fields, kind=_kind, resolved=resolved, parameter=_parameter
    )


def _name(reference: Schema) -> str:
    return str(reference["$ref"]).rpartition("/")[2]


def _kind(schema: Schema) -> str:
    if "$ref" in schema:
        return f"[{_name(schema)}](#schema-{_name(schema)})"
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    if "enum" in schema:
        return ", ".join("null" if value is None else f"`{value}`" for value in schema["enum"])
    types = schema.get("type", "any")
    worded = {
        "array": "items" in schema and f"list of {_kind(schema['items'])}",
        "object": isinstance(values := schema.get("additionalProperties"), dict) and f"map of {_kind(values)}",
        "string": {"date-time": "time", "date": "day"}.get(schema.get("format", "")),
    }
    return " or ".join(worded.get(name) or name for name in ([types] if isinstance(types, str) else types))


def _notes(schema: Schema) -> str:
    limits = [words.format(schema[keyword]) for keyword, words in _LIMITS.items() if keyword in schema]
    if "default" in schema:
        limits.append(f"default `{json.dumps(schema['default'])}`")
    joined = ", ".join(limits)
    return ". ".join(filter(None, (schema.get("description"), joined[:1].upper() + joined[1:])))


def _parameter(parameter: Schema) -> Field:
    schema = parameter["schema"]
    notes = _notes(schema | {"description": parameter.get("description")})
    return Field(parameter["name"], f"{_kind(schema)}, in the {parameter['in']}", notes, parameter["required"])


def _fields(schema: Schema, prefix: str = "") -> Iterator[Field]:
    """Those of unnamed objects inside it follow, with dotted names."""
    for name, field in schema.get("properties", {}).items():
        yield Field(prefix + name, _kind(field), _notes(field), name in schema["required"])
        for inner in field.get("anyOf", [field]):
            yield from _fields(inner, f"{prefix}{name}.")
            yield from _fields(inner.get("items", {}), f"{prefix}{name}[].")
            if isinstance(values := inner.get("additionalProperties"), dict):
                yield from _fields(values, f"{prefix}{name}.*.")
