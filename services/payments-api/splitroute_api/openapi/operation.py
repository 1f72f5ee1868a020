"""What is said of a route, beyond what the router knows."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from splitroute_api.http import paging
from splitroute_api.openapi.shapes import FLAG, INTEGER, OBJECT, TEXT, Schema, says
from splitroute_common.identifiers import ID_PATTERN, ID_RULE


@dataclass(frozen=True)
class Operation:
    """`name` is the operation's id. `body` is the very decoder that the route uses, and `answer` its `data`.

    `parameters` go in the path if it names them, and else in the query. `refusals` are codes worth handling here.
    `files` are the content types that it can answer with instead of JSON.
    """

    name: str
    summary: str
    answer: Schema | None = field(default_factory=lambda: OBJECT)
    body: msgspec.json.Decoder[Any] | None = None
    example: object = None
    parameters: dict[str, Schema] = field(default_factory=dict)
    headers: dict[str, Schema] = field(default_factory=dict)
    description: str = ""
    refusals: str = ""
    statuses: tuple[int, ...] = (200,)
    files: tuple[str, ...] = ()


# By "METHOD /path", as under /api/v1.
Operations = dict[str, Operation]

ID_RULES: Schema = {"pattern": f"^{ID_PATTERN}$"}


def an_id(of_what: str, example: str) -> Schema:
    return says(f"The {of_what}: {ID_RULE}", TEXT | ID_RULES | {"examples": [example]})


def text_of(description: str, characters_max: int = 200, example: str = "") -> Schema:
    return says(description, TEXT | {"maxLength": characters_max} | ({"examples": [example]} if example else {}))


def whole_number(description: str, default: int, lowest: int, highest: int) -> Schema:
    return says(description, INTEGER | {"default": default, "minimum": lowest, "maximum": highest})


def switch(description: str) -> Schema:
    return says(description, FLAG)


ORDER_ID = {"id": an_id("order", "1042")}
PAYEE_IDS = {"restaurant": {"id": an_id("restaurant", "r1")}, "driver": {"id": an_id("driver", "d1")}}
CURSOR = {"cursor": says("The `next_cursor` of the page before", TEXT)}
PAGED = {"limit": whole_number("The most rows in a page", paging.PAGE_ROWS, 1, paging.PAGE_ROWS_MAX)} | CURSOR
DRY_RUN = {"dry_run": switch("Says what would happen, and changes nothing")}
