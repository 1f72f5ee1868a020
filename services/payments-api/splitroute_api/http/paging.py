"""Pages that start at a key, so that rows added between two requests are neither skipped nor repeated."""

import base64
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NamedTuple, TypeVar

import asyncpg
import msgspec
from aiohttp import web

from splitroute_api.bodies import fields
from splitroute_api.http import parameters
from splitroute_api.refusal import invalid

T = TypeVar("T")

PAGE_ROWS = 100
PAGE_ROWS_MAX = 1000
# Ends an ordered subquery. Under a limit that it cannot see, PostgreSQL follows the index and stops with the page.
# Otherwise, expecting few rows to pass a filter, it works out every row and then sorts them.
AS_NEEDED = "LIMIT (SELECT NULL::int)"

CursorKey = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]
CursorTime = Annotated[int, msgspec.Meta(ge=0, le=10**17)]

_TIME_STARTS: dict[type, Any] = {
    str: tuple[CursorTime, CursorKey],
    int: tuple[CursorTime, CursorTime],
    bytes: tuple[CursorTime, bytes],
}
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


def page_limit(request: web.Request) -> int:
    return parameters.number(request, "limit", PAGE_ROWS, 1, PAGE_ROWS_MAX)


def page_start(request: web.Request, start_type: type[T]) -> T | None:
    if not (cursor := request.query.get("cursor")):
        return None
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(cursor + "=="), type=start_type)
    except (ValueError, msgspec.DecodeError):
        raise invalid("cursor", "must be the next_cursor of an earlier page") from None


def cursor_for(start: object) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(start)).decode().rstrip("=")


def to_cursor_time(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_cursor_time(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND


class TimePage(NamedTuple):
    """Up to `limit` rows from the time `at`. Among rows of one moment, it starts at the value `tie`."""

    limit: int
    at: datetime
    tie: Any

    def cut(self, rows: list[asyncpg.Record], time_column: str, tie_column: str) -> str | None:
        """Of `limit` + 1 rows, removes the last, and gives the cursor of the page that starts with it."""
        if len(rows) <= self.limit:
            return None
        following = rows.pop()
        return time_cursor(following[time_column], following[tie_column])


def time_page(request: web.Request, first_tie: str | int | bytes = "", *, newest_first: bool = True) -> TimePage:
    """`first_tie` is for the first page, and has the type that a cursor's must have."""
    limit = page_limit(request)
    at_us, tie = page_start(request, _TIME_STARTS[type(first_tie)]) or (10**17 if newest_first else 0, first_tie)
    return TimePage(limit, from_cursor_time(at_us), tie)


def time_cursor(at: datetime, tie: object) -> str:
    return cursor_for((to_cursor_time(at), tie))


def filters_of(request: web.Request, columns: tuple[str, ...], first_parameter: int) -> tuple[str, list[str]]:
    """SQL for the columns that the query string names, and its values. Each mix is planned on its own best index."""
    wanted = {column: value for column in columns if (value := fields.text(request.query.get(column), column))}
    conditions = (f"AND {column} = ${number}" for number, column in enumerate(wanted, first_parameter))
    return " ".join(conditions), list(wanted.values())
