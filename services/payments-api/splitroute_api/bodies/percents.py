"""Percentages as they are written and shown, and the millionths that the engine takes."""

import re
from decimal import Decimal

import msgspec

from splitroute_api.refusal import invalid

NULL = msgspec.Raw(b"null")

_PPM_PER_PERCENT = 10_000
_PERCENT_STEP = Decimal(1) / _PPM_PER_PERCENT
_DECIMAL = re.compile(r"[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?")


def rate_ppm(written: msgspec.Raw, field: str, percent_max: int = 100) -> int:
    digits = bytes(written).decode(errors="replace").strip('" %')
    percent = Decimal(digits) if _DECIMAL.fullmatch(digits) else None
    if percent is None or percent > percent_max or percent != percent.quantize(_PERCENT_STEP):
        raise invalid(field, f"must be a number from 0 to {percent_max}, with at most 4 decimal places")
    return int(percent * _PPM_PER_PERCENT)


def percent(ppm: int) -> Decimal:
    return Decimal(ppm) / _PPM_PER_PERCENT
