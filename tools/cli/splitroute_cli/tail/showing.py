"""One record as a line of text or JSON."""

import json
import re
from functools import cache
from typing import Any

from confluent_kafka import Message

from splitroute_common.clock import in_utc
from splitroute_schemas import topics
from splitroute_schemas.avro import KEPT, Schema, marker_of
from splitroute_schemas.codec import fields_reader, head_of, schema_id
from splitroute_schemas.releases import NotKnownYet, catalog
from splitroute_schemas.topics import Topic

SHOWN = [topic for topic in topics.ALL if not topic.name.endswith("-state") and topic is not topics.RELEASES]

_SECRET = re.compile("secret|token|password|digest|sealed|signature")
_NOT_IN_TEXT = ("key", "snapshot")


def shown(topic: Topic, message: Message) -> dict[str, Any]:
    record, value = _decoded(message.value())
    return {
        "time": in_utc(message.timestamp()[1]).isoformat(timespec="milliseconds"),
        "partition": message.partition(),
        "offset": message.offset(),
        "key": (message.key() or b"").decode(errors="backslashreplace"),
        "record": record,
        "value": _without_secrets(value, by_name=not topic.public),
    }


def as_json(record: dict[str, Any]) -> str:
    return json.dumps(record, default=str)


def as_text(record: dict[str, Any]) -> str:
    fields = {name: value for name, value in record["value"].items() if value and name not in _NOT_IN_TEXT}
    title = record["record"]
    if title == "PaymentEvent":
        title = f"#{fields.pop('sequence', 0)} {fields.pop('name', '')}"
        fields.pop("at_ms", None)
    said = " ".join(f"{name}={json.dumps(value, ensure_ascii=False, default=str)}" for name, value in fields.items())
    line = f"{record['time']}  {record['key']}  {title}  {said}".rstrip()
    # What a terminal would obey is spelt out.
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in line)


@cache
def _kept() -> dict[bytes, Schema]:
    return {marker_of(schema): schema for schema in (json.loads(path.read_text()) for path in KEPT.glob("*.avsc"))}


def _decoded(data: bytes | None) -> tuple[str, dict[str, Any]]:
    if data is None:
        return "deleted", {}
    head = head_of(data)
    unreadable = "unreadable", {"bytes": len(data), "schema": head.hex()}
    try:
        schema = _kept().get(schema_id(head)) or (catalog.writer_of(schema_id(head)) if head else None)
    except NotKnownYet:
        catalog.fetch = list  # or every such record would wait for the same refusal
        return unreadable
    try:
        return (schema["name"], fields_reader(head, schema)(data[len(head) :])) if schema else unreadable
    except Exception:  # fastavro raises whatever the damage happens to cause
        return unreadable


def _without_secrets(value: Any, *, by_name: bool) -> Any:
    if isinstance(value, dict):
        return {
            name: "(hidden)" if item and by_name and _SECRET.search(name) else _without_secrets(item, by_name=by_name)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_without_secrets(item, by_name=by_name) for item in value]
    return ("(hidden)" if value else "") if isinstance(value, bytes) else value
