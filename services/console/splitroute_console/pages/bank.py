"""A run that is paid by bank file: the file, and what the bank did with its lines."""

from collections import Counter

import msgspec
from aiohttp import web

from splitroute_console.pages import payouts
from splitroute_console.web import bank_upload
from splitroute_console.web.api import Json, invalid, path
from splitroute_console.web.downloads import download
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url


def add_to(site: Site) -> None:
    # A download is counted and audited, so a link that a browser might fetch ahead will not do.
    site.post("/payouts/{id}/file", file, "books:write", payouts.show)
    site.post("/payouts/{id}/answer", try_answer, "books:write", payouts.show)
    site.post("/payouts/{id}/record", record_answer, "books:write", payouts.show)
    site.get("/payouts/{id}/lines/{reference}", line_form, "books:write")
    site.post("/payouts/{id}/lines/{reference}", confirm_line, "books:write", line_form)


async def file(visit: Visit) -> web.StreamResponse:
    return await download(visit, _route(visit, "file", format=visit.typed("format")))


async def try_answer(visit: Visit) -> web.Response:
    options = {name: visit.typed(name) for name in ("sheet", "encoding", "column")}
    rows, unread = await bank_upload.rows_of(visit.files.get("file", b""), **options)
    return await _confirm(visit, rows, unread, dry_run="true")


async def record_answer(visit: Visit) -> web.Response:
    try:
        rows, unread = msgspec.json.decode(visit.typed("rows"), type=tuple[list[Json], list[Json]])
    except msgspec.DecodeError:
        raise invalid("rows", "The form was incomplete, so nothing was recorded. Upload the file again") from None
    return await _confirm(visit, rows, unread)


async def line_form(visit: Visit) -> web.Response:
    return visit.page("finance/line.html", run=await visit.api.get(_route(visit)), reference=visit.part("reference"))


async def confirm_line(visit: Visit) -> web.Response:
    before = await visit.api.get(_route(visit))
    body = {name: visit.typed(name) for name in ("utr", "error")}
    line = await visit.api.post(_route(visit, "lines", visit.part("reference"), "confirm"), body)
    if line["outcome"] != "unchanged":
        await visit.api.catch_up(_route(visit), lambda run: run["by_status"] != before["by_status"])
    return visit.redirect(url("payouts", visit.part("id")), f"The line of {line['payee']} is {line['outcome']}")


async def _confirm(visit: Visit, sent: list[Json], unread: list[Json], **query: str) -> web.Response:
    answer = await visit.api.post(_route(visit, "confirmations", **query), {"rows": sent})
    rows = [given | judged for given, judged in zip(sent, answer["rows"], strict=True)]
    rows += (row | {"outcome": "problem", "payee": None} for row in unread)
    return visit.page(
        "finance/answer.html",
        run_id=visit.part("id"),
        dry_run=answer["dry_run"],
        counts=Counter(row["outcome"] for row in rows),
        rows=sorted(rows, key=lambda row: (row["outcome"] != "problem", row["row"])),
        sent=msgspec.json.encode((sent, unread)).decode(),
    )


def _route(visit: Visit, *more: str, **query: str) -> str:
    return path("payout-runs", visit.part("id"), *more, **query)
