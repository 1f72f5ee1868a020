"""A run that is paid by bank file: the file, and what the bank did with its lines."""

import msgspec
from aiohttp import web

from splitroute_console.pages import payouts
from splitroute_console.web import bank_rows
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
    rows = bank_rows.rows_of(visit.form.get("file", ""), "file")
    tried = await visit.api.post(_route(visit, "confirmations", dry_run="true"), {"rows": rows})
    return _outcomes(visit, rows, tried)


async def record_answer(visit: Visit) -> web.Response:
    try:
        rows = msgspec.json.decode(visit.typed("rows"), type=list[Json])
    except msgspec.DecodeError:
        raise invalid("rows", "The form was incomplete, so nothing was recorded. Upload the file again") from None
    return _outcomes(visit, rows, await visit.api.post(_route(visit, "confirmations"), {"rows": rows}))


async def line_form(visit: Visit) -> web.Response:
    return visit.page("finance/line.html", run=await visit.api.get(_route(visit)), reference=visit.part("reference"))


async def confirm_line(visit: Visit) -> web.Response:
    before = await visit.api.get(_route(visit))
    body = {name: visit.typed(name) for name in ("utr", "error")}
    line = await visit.api.post(_route(visit, "lines", visit.part("reference"), "confirm"), body)
    if line["outcome"] != "unchanged":
        await visit.api.catch_up(_route(visit), lambda run: run["by_status"] != before["by_status"])
    return visit.redirect(url("payouts", visit.part("id")), f"The line of {line['payee']} is {line['outcome']}")


def _outcomes(visit: Visit, sent: list[Json], answer: Json) -> web.Response:
    rows = [given | judged for given, judged in zip(sent, answer["rows"], strict=True)]
    rows.sort(key=lambda row: row["outcome"] != "problem")
    values: Json = answer | {"rows": rows, "sent": msgspec.json.encode(sent).decode(), "run_id": visit.part("id")}
    return visit.page("finance/answer.html", **values)


def _route(visit: Visit, *more: str, **query: str) -> str:
    return path("payout-runs", visit.part("id"), *more, **query)
