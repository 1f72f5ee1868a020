"""What each release tells the others about its records, so that several can run side by side.

`migrate` publishes a `Release`. A reader looks among them only when it meets something that it does not know.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Literal, get_args, get_origin

import msgspec

from splitroute_schemas.avro import KEPT, Schema, marker_of
from splitroute_schemas.record import Record

_CONFLUENT_MAGIC = b"\0"


class LaterRelease(Exception):
    """Only a later release can read all of this. Nothing is wrong with it, so it must be neither parked nor skipped."""


class NotKnownYet(LaterRelease):
    """The published releases cannot be read just now."""


class Release(msgspec.Struct):
    """JSON, which every release must be able to read for ever. Markers are in hex.

    `defaults` gives each default as JSON, by `Record.field`. `words` are the values of every Literal.
    """

    schemas_digest: str
    schemas: dict[str, Schema]
    defaults: dict[str, str]
    words: list[str]
    markers_by_registry_id: dict[int, str] = {}


@cache
def schemas_digest() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(KEPT.glob("*.avsc")))).hexdigest()


def this_release(markers_by_registry_id: Mapping[int, str]) -> Release:
    """It describes the records that have been imported, states included."""
    defaults, words = {}, set[str]()
    for record_type in _family(Record):
        for field in msgspec.structs.fields(record_type):
            words.update(_words(field.type))
            if not field.required:
                default = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
                defaults[f"{record_type.__name__}.{field.encode_name}"] = _as_json(default)
    kept = [msgspec.json.decode(path.read_bytes()) for path in sorted(KEPT.glob("*.avsc"))]
    schemas = {marker_of(schema).hex(): schema for schema in kept}
    return Release(schemas_digest(), schemas, defaults, sorted(words), dict(markers_by_registry_id))


def confluent_header(registry_id: int) -> bytes:
    return _CONFLUENT_MAGIC + registry_id.to_bytes(4, "big")


class Catalog:
    """The published releases, as far as this process has read them.

    `fetch` reads them all again, and raises NotKnownYet if it cannot. It is called once for each unknown
    thing, and a release is published before it writes anything. So what is still unknown after it is no release's.
    """

    def __init__(self) -> None:
        self.fetch: Callable[[], Sequence[Release]] = list
        self._asked: set[object] = set()
        self.learn([])

    def writer_of(self, head: bytes, *, may_fetch: bool = True) -> Schema | None:
        """`head` is a marker, or Confluent's header."""
        if head not in self._writers and may_fetch:
            self._ask(head)
        return self._writers.get(head)

    def is_default(self, field: str, value: object) -> bool:
        if field not in self._defaults:
            self._ask(field)
        return self._defaults.get(field) == {_as_json(value)}

    def has_word(self, word: str) -> bool:
        if word not in self._words:
            self._ask(("word", word))
        return word in self._words

    def _ask(self, about: object) -> None:
        if about not in self._asked:
            self.learn(self.fetch())
            self._asked.add(about)

    def learn(self, releases: Sequence[Release]) -> None:
        writers: dict[bytes, Schema] = {}
        defaults: dict[str, set[str]] = {}
        headers: dict[bytes, bytes] = {}
        for release in releases:
            writers |= {bytes.fromhex(marker): schema for marker, schema in release.schemas.items()}
            for field, default in release.defaults.items():
                defaults.setdefault(field, set()).add(default)
            for registry_id, marker in release.markers_by_registry_id.items():
                writers[confluent_header(registry_id)] = release.schemas[marker]
                if release.schemas_digest == schemas_digest():
                    headers[bytes.fromhex(marker)] = confluent_header(registry_id)
        self._writers, self._defaults, self.confluent_headers_by_marker = writers, defaults, headers
        self._words = {word for release in releases for word in release.words}


catalog = Catalog()


def _as_json(value: object) -> str:
    return msgspec.json.encode(value, order="sorted").decode()


def _family(record_type: type[Record]) -> Iterator[type[Record]]:
    for child in record_type.__subclasses__():
        yield child
        yield from _family(child)


def _words(annotation: Any) -> Iterator[str]:
    for argument in get_args(annotation):
        yield from [str(argument)] if get_origin(annotation) is Literal else _words(argument)
