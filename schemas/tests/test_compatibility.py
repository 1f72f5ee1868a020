"""Every version that was ever written is kept, and each can be read with any other."""

from itertools import permutations

import msgspec
import pytest

from splitroute_cli.schemas import STORED
from splitroute_schemas import codec
from splitroute_schemas.avro import keep, kept_versions, schema_of
from splitroute_schemas.record import Record


def problems(writer, reader):
    """Avro's rules of schema resolution, without the promotions, which our few types never need."""
    written, read = {}, {}
    _name_records(writer, written)
    _name_records(reader, read)
    found = []
    for name in written.keys() & read.keys():
        types = {field["name"]: _shape(field["type"]) for field in written[name]["fields"]}
        for field in read[name]["fields"]:
            if field["name"] not in types:
                found += [] if "default" in field else [f"{name}.{field['name']} has no default"]
            elif not types[field["name"]] <= _shape(field["type"]):
                found.append(f"{name}.{field['name']} changed its type")
    return found


def _name_records(schema, records):
    if isinstance(schema, list):
        for branch in schema:
            _name_records(branch, records)
    elif isinstance(schema, dict):
        if schema["type"] == "record":
            records[schema["name"]] = schema
        inner = [field["type"] for field in schema.get("fields", ())]
        _name_records([*inner, schema.get("items"), schema.get("values")], records)


def _shape(schema):
    """The kinds of value that a type allows, with records by name."""
    if isinstance(schema, list):
        return set().union(*map(_shape, schema))
    if isinstance(schema, str):
        return {schema}
    if schema["type"] == "record":
        return {schema["name"]}
    return {(schema["type"], inner) for inner in _shape(schema.get("items") or schema["values"])}


def record(name, *fields):
    return msgspec.defstruct(name, fields, bases=(Record,), kw_only=True)


def both_ways(versions):
    return [problem for writer, reader in permutations(versions, 2) for problem in problems(writer, reader)]


@pytest.mark.parametrize(
    "record_type",
    sorted(STORED, key=lambda record_type: record_type.__name__),
    ids=lambda record_type: record_type.__name__,
)
def test_the_current_schema_is_kept_and_compatible_with_every_earlier_one(record_type):
    versions = list(kept_versions(record_type.__name__))
    assert versions[-1:] == [schema_of(record_type)], "the record has changed: run `make schemas` and commit the result"
    assert both_ways(versions) == []


@pytest.mark.parametrize(
    ("fields", "compatible"),
    [
        ([("amount", int), ("note", str, "")], True),
        ([("amount", int), ("note", str)], False),
        ([("paise", int, 0)], False),
        ([("amount", str)], False),
        ([("amount", int | None)], False),
        ([("amount", list[int])], False),
    ],
    ids=["default", "no default", "renamed", "retyped", "nullable", "listed"],
)
def test_the_check_finds_a_planted_change_in_a_nested_record(fields, compatible):
    lines = record("Line", ("amount", int)), record("Line", *fields)
    versions = [schema_of(record("Bill", ("lines", list[line]))) for line in lines]
    assert (both_ways(versions) == []) is compatible


def test_an_older_version_decodes_once_it_has_been_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(codec, "kept_versions", lambda name: kept_versions(name, tmp_path))
    old, new = record("Bill", ("amount", int), ("gone", str, "")), record("Bill", ("note", str, "-"), ("amount", int))
    data = codec.encode(old(amount=5, gone="x"))
    assert not codec.Decoder(new).reads(data)

    kept = [keep(record_type, tmp_path) for record_type in (old, old, new)]
    assert kept == [tmp_path / "Bill.1.avsc", None, tmp_path / "Bill.2.avsc"]
    assert codec.Decoder(new).decode(data) == new(amount=5, note="-")
