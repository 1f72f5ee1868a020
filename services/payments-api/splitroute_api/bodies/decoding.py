"""JSON to a typed body, with a refusal that names the field when it does not fit."""

import codecs
import re
from typing import Any, TypeVar

import msgspec

from splitroute_api.bodies.fields import AMOUNT_PAISE_MAX, TOTAL_PAISE_MAX
from splitroute_api.refusal import Refusal, invalid

T = TypeVar("T")

BODY_BYTES_MAX = 64 * 1024
NESTING_MAX = 32

_ANY_JSON = msgspec.json.Decoder(float_hook=float)
_SYNTAX_ONLY = msgspec.json.Decoder(msgspec.Raw)
_COMPLAINT = re.compile(r"(?P<what>.*?)(?: - at `\$\.(?P<path>[\w.\[\]]+)`)?", re.DOTALL)
_NAMED_FIELD = re.compile(r"Object (?P<fault>missing required|contains unknown) field `(?P<name>.*)`", re.DOTALL)
_TOO_LONG = re.compile(r"Expected `str` of length <= (\d+)")
_WRONG_TYPE = re.compile(r"Expected `([^`]+)`, got")
_TYPE_NAMES = {
    "str": "a string",
    "int": "an integer",
    "float": "a number",
    "bool": "true or false",
    "object": "an object",
    "array": "a list",
}


class Body(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """A misspelt field is refused: ignoring it could change who is paid what."""


class RowsBody(Body):
    """A file's rows. A subclass gives their type."""

    rows: list[Any]


Rows = TypeVar("Rows", bound=RowsBody)


class NoFields(Body):
    pass


NO_FIELDS = msgspec.json.Decoder(NoFields)


def decode(raw: bytes, decoder: msgspec.json.Decoder[T]) -> T:
    raw = raw.removeprefix(codecs.BOM_UTF8)
    if not raw or raw.isspace():
        raw = b"{}"
    if raw.count(b"{") + raw.count(b"[") > NESTING_MAX:
        _check_syntax(raw)
    try:
        return decoder.decode(raw)
    except msgspec.ValidationError as complaint:
        _check_syntax(raw)  # decoding stopped at the first wrong field, and the rest may not be JSON at all
        raise _explain(str(complaint)) from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise _not_json(error) from None


def decode_rows(raw: bytes, decoder: msgspec.json.Decoder[Rows], rows_max: int, advice: str) -> Rows:
    """Far too many are refused by their braces, before they take memory. A few braces may be in cells."""
    if raw.count(b"{") > 2 * rows_max or len((body := decode(raw, decoder)).rows) > rows_max:
        raise invalid("rows", f"must hold at most {rows_max:,} rows: {advice}")
    return body


def too_large(bytes_max: int = BODY_BYTES_MAX) -> Refusal:
    return Refusal(413, "BODY_TOO_LARGE", f"The body must be at most {bytes_max // 1024} KiB")


def _check_syntax(raw: bytes) -> None:
    # As objects, a file's rows would take ten times their bytes. Their own type refuses any nesting.
    decoder = _ANY_JSON if len(raw) <= BODY_BYTES_MAX else _SYNTAX_ONLY
    try:
        too_deep = _nests_deeper(decoder.decode(raw), NESTING_MAX)
    except RecursionError:
        too_deep = True
    except msgspec.ValidationError:  # an integer too long to hold, which is refused by its field's name
        return
    except msgspec.DecodeError as error:
        raise _not_json(error) from None
    if too_deep:
        raise Refusal(400, "INVALID_JSON", f"The body must nest at most {NESTING_MAX} levels deep")


def _nests_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_nests_deeper(child, levels - 1) for child in children)


def _not_json(error: Exception) -> Refusal:
    return Refusal(400, "INVALID_JSON", f"The body must be JSON in UTF-8: {error}")


def _explain(complaint: str) -> Refusal:
    """msgspec reports the place and kind of a fault only as text."""
    parts = _COMPLAINT.fullmatch(complaint)
    what, path = (parts["what"], parts["path"] or "") if parts else (complaint, "")
    if named := _NAMED_FIELD.fullmatch(what):
        field = f"{path}.{named['name'][:64]}" if path else named["name"][:64]
        if named["fault"] == "missing required":
            return Refusal(422, "MISSING_FIELD", f"{field} is required", field)
        return Refusal(422, "UNKNOWN_FIELD", f"{field} is not a field of this request", field)
    if not path:
        return Refusal(422, "INVALID_FIELD", "The body must be a JSON object")
    return invalid(path, _rule(path, what))


def _rule(field: str, what: str) -> str:
    if field.startswith("amounts.") or field.endswith("_paise"):
        limit = AMOUNT_PAISE_MAX if field.startswith("amounts.") else TOTAL_PAISE_MAX
        return f"must be paise as a JSON integer from 0 to {limit}, with no quotes or decimal point"
    if too_long := _TOO_LONG.match(what):
        return f"must be at most {too_long[1]} characters"
    if field == "bank.account_number":
        return "must be a string, since a JSON number has lost any leading zeros"
    if wrong_type := _WRONG_TYPE.match(what):
        return "must be " + " or ".join(_TYPE_NAMES[name] for name in wrong_type[1].split(" | ") if name in _TYPE_NAMES)
    return "is out of range"
