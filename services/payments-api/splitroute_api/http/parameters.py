"""Values from a path or a query string."""

import re
from collections.abc import Sequence
from typing import TypeVar

from aiohttp import web

from splitroute_api.bodies import fields
from splitroute_api.http.call import Call
from splitroute_api.refusal import invalid

Choice = TypeVar("Choice", bound=str)


def number(request: web.Request, name: str, default: int, lowest: int, highest: int) -> int:
    text = request.query.get(name, "").strip() or str(default)
    if not re.fullmatch("[0-9]{1,10}", text) or not lowest <= int(text) <= highest:
        raise invalid(name, f"must be a whole number from {lowest} to {highest}")
    return int(text)


def one_of(call: Call, name: str, choices: Sequence[Choice]) -> Choice | None:
    text = call.request.query.get(name, "").strip()
    return fields.choice(text, choices, name) if text else None


def is_set(call: Call, name: str) -> bool:
    return one_of(call, name, ("true", "false")) == "true"


def words(call: Call, name: str) -> str:
    return fields.label(call.request.query.get(name), name, 200)


def row_id(call: Call) -> int:
    """The path's numeric id, or 0, which no row has."""
    typed = call.request.match_info["id"].strip()
    return int(typed) if re.fullmatch("[0-9]{1,17}", typed) else 0
