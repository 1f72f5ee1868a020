"""Shows a row's key as the order or payee that it is."""

import asyncpg

from splitroute_api.http.answers import shown_row
from splitroute_schemas.events import key_field


def with_owner(row: asyncpg.Record) -> dict[str, object]:
    shown = dict(row) | {"order_id": None, "payee": None}
    if key := shown.pop("key"):
        shown[key_field(key)] = key
    return shown_row(shown)
