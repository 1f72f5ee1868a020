"""Routes that list, or work, a page at a time."""

from collections import Counter
from typing import Any

from splitroute_cli.api import Api
from splitroute_cli.output import progress

_PAGE_ROWS_MAX = 1000


def first(api: Api, path: str, name: str, limit: int, **query: Any) -> tuple[list[Any], bool]:
    """Up to `limit` entries of the list `name`, and whether there are more."""
    found: list[Any] = []
    for page in api.pages("GET", path, limit=min(limit, _PAGE_ROWS_MAX), **query):
        found += page[name]
        if len(found) >= limit:
            break
    return found[:limit], len(found) > limit or bool(page["next_cursor"])


def work_through(api: Api, doing: str, path: str, **query: Any) -> dict[str, Any]:
    """Posts until no page is left. Adds up the pages' counts, and joins their lists."""
    totals: Counter[str] = Counter()
    lists: dict[str, list[Any]] = {}
    with progress(doing) as advance:
        for page in api.pages("POST", path, **query):
            totals.update({name: value for name, value in page.items() if type(value) is int})
            for name in (name for name, value in page.items() if isinstance(value, list)):
                lists.setdefault(name, []).extend(page[name])
            advance(page["found"])
    return dict(totals) | lists
