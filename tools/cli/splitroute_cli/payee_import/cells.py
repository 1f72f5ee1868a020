"""Turns a row's cells into the API's body, refusing what a spreadsheet may have altered."""

import re
from collections.abc import Iterator
from typing import Any

from splitroute_common.tables.grid import DateCell, NumberCell

_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?E[+-]?\d+|[\d.,]+E[+-]\d+", re.IGNORECASE)
_WITH_DECIMALS = re.compile(r"(\d+)[.,]0{1,2}")
_RETYPE = "format the column as Text, and type it again from the bank's own record"
_FLAGS = dict.fromkeys(("yes", "y", "true", "t", "1"), True) | dict.fromkeys(("no", "n", "false", "f", "0"), False)
# Neither can start with a zero that matters, and the API checks their length.
_SAFE_AS_NUMBERS = ("phone", "address.postal_code")


def spreadsheet_problems(cells: dict[str, str]) -> Iterator[str]:
    number = cells.get("bank.account_number", "")
    if _SCIENTIFIC.fullmatch(number):
        yield f"bank.account_number has lost digits, since a spreadsheet turned it into a form like 1.23E+12: {_RETYPE}"
    elif isinstance(number, NumberCell) or _WITH_DECIMALS.fullmatch(number):
        yield f"bank.account_number was stored as a number, which drops any leading zeros: {_RETYPE}"
    for name in ("id", "vendor_id"):
        if _WITH_DECIMALS.fullmatch(cells.get(name, "")):
            yield f"{name} ends in .0, as if it had been stored as a number: write it as the platform does"
    for name in ("approved", "open"):
        if name in cells and cells[name].lower() not in _FLAGS:
            yield f"{name} must be yes or no"
    yield from (f"{name} was stored as a date" for name, cell in cells.items() if isinstance(cell, DateCell))


def body_of(cells: dict[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {name: str(cell) for name, cell in cells.items() if name != "id"}
    for name in _SAFE_AS_NUMBERS:
        if whole := _WITH_DECIMALS.fullmatch(values.get(name, "")):
            values[name] = whole[1]
    for name in values.keys() & {"approved", "open"}:
        values[name] = _FLAGS[values[name].lower()]
    if second_line := values.pop("address.street2", ""):
        values["address.street"] = ", ".join(filter(None, (values.get("address.street"), second_line)))
    if "business.type" in values:
        values["business.type"] = "_".join(values["business.type"].replace("-", " ").split())

    body: dict[str, Any] = {}
    for name, value in values.items():
        group, _, field = name.rpartition(".")
        (body.setdefault(group, {}) if group else body)[field] = value
    return body
