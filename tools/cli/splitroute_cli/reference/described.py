"""The public records, with each field's meaning."""

from collections.abc import Iterator
from typing import Any

from splitroute_schemas.avro import Schema, schema_of
from splitroute_schemas.policy import DAY_MS
from splitroute_schemas.public import MEANINGS, Contract
from splitroute_schemas.topics import Topic


def described_schema(contract: Contract) -> Schema:
    schema = schema_of(contract.record)
    for record in records_in(schema):
        for field in record["fields"]:
            try:
                field["doc"] = MEANINGS[record["name"]][field["name"]]
            except KeyError:
                raise LookupError(f"say what {record['name']}.{field['name']} means in schemas' public.py") from None
    return schema


def records_in(schema: Any) -> Iterator[Schema]:
    if isinstance(schema, list):
        for branch in schema:
            yield from records_in(branch)
    elif isinstance(schema, dict):
        if schema["type"] == "record":
            yield schema
        inner = [field["type"] for field in schema.get("fields", ())]
        yield from records_in([*inner, schema.get("items"), schema.get("values")])


def kept_for(topic: Topic) -> str:
    if topic.config["cleanup.policy"] == "compact":
        return "The latest for each key"
    milliseconds = int(topic.config["retention.ms"])
    return "For ever" if milliseconds < 0 else f"{milliseconds // DAY_MS} days"
