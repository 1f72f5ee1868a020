"""The two shapes of an answer."""

from datetime import UTC, datetime

import msgspec
from aiohttp import web

from splitroute_api.refusal import Refusal
from splitroute_common.clock import in_utc

_JSON = {"Content-Type": "application/json"}
_EXTRA_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "900"}, 503: {"Retry-After": "1"}}

to_json = msgspec.json.Encoder(decimal_format="number").encode


def success(data_json: bytes, status: int = 200) -> web.Response:
    return web.Response(status=status, body=b'{"success":true,"data":%b}' % data_json, headers=_JSON)


def refused(refusal: Refusal) -> web.Response:
    error = {"code": refusal.code, "message": refusal.message, "field": refusal.field or None}
    return web.Response(
        status=refusal.status,
        body=to_json({"success": False, "errors": [error]}),
        headers=_JSON | _EXTRA_HEADERS.get(refusal.status, {}),
    )


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def timestamp_of_ms(milliseconds: int) -> str | None:
    return timestamp(in_utc(milliseconds)) if milliseconds else None


def shown_row(row: dict[str, object], json_columns: tuple[str, ...] = ()) -> dict[str, object]:
    """With its times written as answers write them, and its JSON passed through."""
    times = {name: timestamp(value) for name, value in row.items() if isinstance(value, datetime)}
    return row | times | {name: msgspec.Raw(str(row[name] or "null")) for name in json_columns}
