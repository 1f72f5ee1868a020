"""Sends a report as a page of JSON, or as a file."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import Annotated, Any

import msgspec
from aiohttp import HttpVersion11, web

from splitroute_api.http import cors
from splitroute_api.http.answers import success, timestamp, to_json
from splitroute_api.http.paging import CursorKey, cursor_for, page_limit, page_start
from splitroute_api.refusal import Refusal
from splitroute_api.reports import xlsx_file
from splitroute_api.reports.beancount_file import beancount_file
from splitroute_api.reports.csv_file import csv_file
from splitroute_api.reports.report import Period, Report
from splitroute_api.reports.snapshot import Snapshot

_CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": xlsx_file.CONTENT_TYPE,
    "beancount": "text/plain; charset=utf-8",
}
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_STALLED_AFTER_S = 60
_IN_A_CURSOR: dict[type, object] = {str: CursorKey, int: Annotated[int, msgspec.Meta(ge=-(10**17), le=10**17)]}


async def page(
    request: web.Request, snapshot: Snapshot, report: Report, period: Period, arguments: Sequence[object]
) -> web.Response:
    limit, kinds = page_limit(request), tuple(_IN_A_CURSOR.get(kind, kind) for kind in report.cursor.values())
    after: tuple[object, ...] = page_start(request, tuple[kinds]) or ()  # type: ignore[valid-type]
    batches = snapshot.rows(report, period, arguments, after, limit + 1)
    rows, cursor = [row async for batch in batches for row in batch], None
    if len(rows) > limit and not report.regroup:
        rows.pop()
        cursor = cursor_for(rows[-1][len(report.columns) :])
    names = report.names("paise")
    shown = [dict(zip(names, map(_shown, row), strict=False)) for row in rows]
    about = {"from": period.first, "to": period.last, "closed_through": snapshot.closed_through}
    response = success(to_json(about | {"rows": shown, "next_cursor": cursor}))
    response.headers.update(_PRIVATE)
    return response


async def download(
    request: web.Request, snapshot: Snapshot, report: Report, period: Period, arguments: Sequence[object], format: str
) -> web.StreamResponse:
    """The last chunk of HTTP/1.1 is what says that a file is whole. After a failure the router drops the connection."""
    if request.version < HttpVersion11:
        raise Refusal(505, "HTTP_1_1_NEEDED", "Over HTTP/1.0 a file cut short looks whole: use 1.1, in any proxy too")
    if format == "beancount":
        chunks = beancount_file(snapshot, period)
    else:
        batches = snapshot.rows(report, period, arguments)
        chunks = (csv_file if format == "csv" else xlsx_file.xlsx_file)(report, batches)
    response = web.StreamResponse(headers=_PRIVATE | request.get(cors.HEADERS, {}))
    response.headers["Content-Type"] = _CONTENT_TYPES[format]
    name = f"{report.name}-{period.first}-to-{period.last}.{format}"
    response.headers["Content-Disposition"] = f'attachment; filename="{name}"'
    response.headers["Splitroute-Closed-Through"] = str(snapshot.closed_through or "")
    await _send(request, response, chunks)
    return response


async def _send(request: web.Request, response: web.StreamResponse, chunks: AsyncIterator[bytes]) -> None:
    """Nothing is sent before there is a first chunk, so a query that fails gets a plain refusal."""
    async for chunk in chunks:
        try:
            async with asyncio.timeout(_STALLED_AFTER_S):
                await response.prepare(request)
                await response.write(chunk)
        except OSError:
            raise Refusal(408, "DOWNLOAD_ABANDONED", "The caller went away, or stopped reading") from None


def _shown(value: Any) -> Any:
    return timestamp(value) if isinstance(value, datetime) else None if value == "" else value
