"""Fits what another release wrote into this release's records, if nothing is lost by it."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from splitroute_schemas.releases import LaterRelease, catalog

R = TypeVar("R")

_type_info: Callable[[Any], inspect.Type] = cache(inspect.type_info)


def narrowed(value: Any, record_type: type[R], *, drop_unknown: bool = False) -> R:
    """Leaves out each unknown field that holds its default, and raises LaterRelease for one that does not."""
    return msgspec.convert(_narrow(value, _type_info(record_type), drop_unknown), record_type)


def known_part(json: bytes | str, shape: type[R]) -> R:
    """For JSON that a later release may have written, and that is only to be shown: its new fields are left out."""
    try:
        return msgspec.json.decode(json, type=shape)
    except msgspec.ValidationError:
        return narrowed(msgspec.json.decode(json), shape, drop_unknown=True)


def _narrow(value: Any, info: inspect.Type, drop_unknown: bool) -> Any:
    match info, value:
        case inspect.StructType(cls=cls, fields=fields), dict():
            known = {field.encode_name: field.type for field in fields}
            for name in () if drop_unknown else value.keys() - known.keys():
                if not catalog.is_default(f"{cls.__name__}.{name}", value[name]):
                    raise LaterRelease(f"{cls.__name__}.{name} is in use, and this release has no such field")
            return {name: _narrow(item, known[name], drop_unknown) for name, item in value.items() if name in known}
        case inspect.CollectionType(item_type=item_type), list():
            return [_narrow(item, item_type, drop_unknown) for item in value]
        case inspect.DictType(key_type=key_type, value_type=value_type), dict():
            return {_narrow(k, key_type, drop_unknown): _narrow(v, value_type, drop_unknown) for k, v in value.items()}
        case inspect.UnionType(types=branches), _:
            for branch in branches:  # at most one of them fits the value, and the rest leave it alone
                value = _narrow(value, branch, drop_unknown)
        case inspect.LiteralType(values=words), str() if value not in words and catalog.has_word(value):
            raise LaterRelease(f"this release does not know {value!r}")
    return value
