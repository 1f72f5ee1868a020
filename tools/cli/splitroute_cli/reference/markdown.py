"""docs/topics.md"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import inspect

from splitroute_cli.reference.described import described_schema, kept_for, records_in
from splitroute_schemas.avro import kept_versions, marker_of
from splitroute_schemas.public import PUBLIC, Contract


def page() -> str:
    sections = "\n".join(line for contract in PUBLIC for line in _section(contract))
    return Path(__file__).with_name("topics.template.md").read_text().replace("{topics}\n", sections)


def _section(contract: Contract) -> Iterator[str]:
    topic, name = contract.topic, contract.record.__name__
    versions = [
        f"[{number}](../schemas/splitroute_schemas/avsc/{name}.{number}.avsc) `{marker_of(schema).hex()}`"
        for number, schema in enumerate(kept_versions(name), 1)
    ]
    yield f"## {topic.name}\n\n{topic.holds}.\n\n| | |\n|---|---|"
    yield f"| Written by | {', '.join(topic.writers) or 'The platform'} |"
    yield f"| Key | {contract.key} |\n| Order | {contract.order} |\n| Repeats | {contract.repeats} |"
    yield f"| Kept | {kept_for(topic)} |\n| Schema versions, and their first ten bytes | {', '.join(versions)} |\n"
    words = _words(contract)
    for record in records_in(described_schema(contract)):
        yield f"| `{record['name']}` | Type | Default | Meaning |\n|---|---|---|---|"
        for field in record["fields"]:
            default = f"`{json.dumps(field['default'])}`" if "default" in field else ""
            choices = words.get(field["name"]) if record["name"] == name else None
            yield f"| `{field['name']}` | {choices or _type(field['type'])} | {default} | {field['doc']} |"
        yield ""


def _words(contract: Contract) -> dict[str, str]:
    info = inspect.type_info(contract.record)
    assert isinstance(info, inspect.StructType)
    literals = {field.name: field.type.values for field in info.fields if isinstance(field.type, inspect.LiteralType)}
    return {name: "string: " + ", ".join(f"`{word}`" for word in words) for name, words in literals.items()}


def _type(schema: Any) -> str:
    if isinstance(schema, str):
        return schema
    if isinstance(schema, list):
        return " or ".join(map(_type, schema))
    if schema["type"] == "record":
        return f"`{schema['name']}`"
    return f"{schema['type']} of {_type(schema.get('items') or schema['values'])}"
