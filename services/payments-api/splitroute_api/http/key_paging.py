"""Pages of rows that are in the order of one unique column."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import asyncpg
from aiohttp import web

from splitroute_api.http.paging import CursorKey, CursorTime, cursor_for, page_limit, page_start

Key = TypeVar("Key", str, int)

# Where a list that runs from the highest id down begins.
NEWEST_ID = 10**17

_STARTS: dict[type, Any] = {str: tuple[CursorKey], int: tuple[CursorTime]}


@dataclass(frozen=True)
class KeyPage(Generic[Key]):
    """Up to `limit` rows from `start`."""

    limit: int
    start: Key

    def cut(self, rows: list[asyncpg.Record], column: str) -> str | None:
        """Of `limit` + 1 rows, removes the last, and gives the cursor of the page that starts with it."""
        return key_cursor(rows.pop()[column]) if len(rows) > self.limit else None


def key_page(request: web.Request, first: Key) -> KeyPage[Key]:
    return KeyPage(page_limit(request), start_key(request, first))


def start_key(request: web.Request, first: Key) -> Key:
    """`first` is for the first page, and has the type that a cursor's key must have."""
    start: tuple[Key] = page_start(request, _STARTS[type(first)]) or (first,)
    return start[0]


def key_cursor(key: str | int | None) -> str | None:
    return None if key is None else cursor_for([key])
