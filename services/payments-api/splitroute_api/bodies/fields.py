"""The kinds of value that several bodies share."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, TypeVar

import msgspec

from splitroute_api.refusal import Refusal, invalid
from splitroute_common.clock import ms_of
from splitroute_common.identifiers import ID_RULE, is_valid_id

T = TypeVar("T")
Choice = TypeVar("Choice", bound=str)

AMOUNT_PAISE_MAX = 100_000_000
TOTAL_PAISE_MAX = 10 * AMOUNT_PAISE_MAX
REASON_CHARACTERS_MAX = 255

Paise = Annotated[int, msgspec.Meta(ge=0, le=AMOUNT_PAISE_MAX)]
TotalPaise = Annotated[int, msgspec.Meta(ge=0, le=TOTAL_PAISE_MAX)]
Id = str | int
Text64 = Annotated[str, msgspec.Meta(max_length=64)]
Text120 = Annotated[str, msgspec.Meta(max_length=120)]
Text200 = Annotated[str, msgspec.Meta(max_length=200)]
Email = Annotated[str, msgspec.Meta(max_length=254)]

_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_LINE_BREAKS_AND_TABS = re.compile(r"[\t\n\r\x85\u2028\u2029]+")
_YEARS = range(2000, 2100)


def required(value: T | None, field: str) -> T:
    """For a field that some callers may leave out, because their token says it."""
    if value is None:
        raise Refusal(422, "MISSING_FIELD", f"{field} is required", field)
    return value


def identifier(value: Id, field: str) -> str:
    if not is_valid_id(id_text := str(value)):
        raise invalid(field, f"must be {ID_RULE}")
    return id_text


def optional_identifier(value: Id | None, field: str) -> str:
    return "" if value is None or value == "" else identifier(value, field)


def text(value: str | None, field: str) -> str:
    """Trimmed, and empty if left out."""
    trimmed = (value or "").strip()
    if _FORBIDDEN.search(trimmed):
        raise invalid(field, "must not hold control characters")
    return trimmed


def one_line(value: str | None, field: str) -> str:
    """For what people type into a box of several lines."""
    return text(_LINE_BREAKS_AND_TABS.sub(" ", value or ""), field)


def label(value: Id | None, field: str, characters_max: int) -> str:
    """A name that the platform may keep as a number."""
    if len(cleaned := text(None if value is None else str(value), field)) > characters_max:
        raise invalid(field, f"must be at most {characters_max} characters")
    return cleaned


def reason(value: str, field: str = "reason", characters_min: int = 1) -> str:
    if not characters_min <= len(cleaned := one_line(value, field)) <= REASON_CHARACTERS_MAX:
        raise invalid(field, f"must be {characters_min} to {REASON_CHARACTERS_MAX} characters")
    return cleaned


def razorpay_id(typed: str | None, prefix: str, field: str) -> str:
    gateway_id = text(typed, field)
    if gateway_id and not re.fullmatch(prefix + "[A-Za-z0-9]+", gateway_id):
        raise invalid(field, f"must be {prefix} followed by letters and digits")
    return gateway_id


def choice(value: str, choices: Sequence[Choice], field: str) -> Choice:
    wanted = value.strip().lower()
    for candidate in choices:
        if candidate == wanted:
            return candidate
    raise invalid(field, f"must be one of {', '.join(choices)}")


def moment_ms(value: str, field: str) -> int:
    try:
        moment = msgspec.convert(value.strip(), datetime)
    except msgspec.ValidationError:
        raise invalid(field, "must be an RFC 3339 time, such as 2030-01-31T19:30:00+05:30") from None
    if moment.tzinfo is None:
        raise invalid(field, "has no time zone, so it is ambiguous: end it with Z or an offset such as +05:30")
    if moment.year not in _YEARS:
        raise invalid(field, f"must be in the years {_YEARS[0]} to {_YEARS[-1]}")
    return ms_of(moment)
