"""The trial balance, files of each report, payees' statements, and closing a period."""

from datetime import datetime
from functools import partial

from aiohttp import web

from splitroute_common.rupees import IST
from splitroute_console.pages.payees import KINDS
from splitroute_console.shown.words import day
from splitroute_console.web.api import Refused, invalid, path
from splitroute_console.web.downloads import download
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url

# Each one's title, what it holds, and the permission for it.
REPORTS = {
    "journal": ("Journal", "Every posting", "books:read"),
    "trial-balance": ("Trial balance", "Each account", "books:read"),
    "balances": ("Balances by party", "Each account, for each payee", "books:read"),
    "margins": ("Margins", "Income and costs of each order", "books:read"),
    "tax-summary": ("Tax summary", "Each tax, by month", "books:read"),
    "tds": ("TDS by PAN", "It holds whole PANs, so each download is audited", "pans:read"),
    "commission-invoices": ("Commission invoices", "Lines for each restaurant and month", "books:read"),
    "fee-invoices": ("Fee invoices", "Lines for each order", "books:read"),
}

_ACCOUNTS_MAX = 1000


def add_to(site: Site) -> None:
    site.menu("Finance", "Reports", "/reports", "books:read", "M6 3h8l4 4v14H6zM9 12h6M9 16h6")
    site.get("/reports", show, "books:read")
    site.get("/reports/{name}", file, "books:read")
    site.post("/periods/close", close, "books:write", show)
    for kinds in KINDS:
        site.get(f"/{kinds}/{{id}}/statement", partial(statement, kinds), "books:read")


async def show(visit: Visit) -> web.Response:
    period, books = _period(visit), None
    with visit.showing_refusal():
        books = await visit.api.get(path("reports", "trial-balance", limit=_ACCOUNTS_MAX, **period))
    closed = await visit.api.get("/periods")
    return visit.page("finance/reports.html", period=period, books=books, reports=REPORTS, **closed)


async def file(visit: Visit) -> web.StreamResponse:
    if visit.part("name") not in REPORTS:
        raise Refused(404, "NOT_FOUND", "There is no such report")
    return await _file(visit, "reports", visit.part("name"))


async def statement(kinds: str, visit: Visit) -> web.StreamResponse:
    route, period, lines = (kinds, visit.part("id"), "statement"), _period(visit), None
    if visit.query("format"):
        return await _file(visit, *route)
    payee = await visit.api.get(path(kinds, visit.part("id")))
    with visit.showing_refusal():
        lines = await visit.api.get(path(*route, limit=100, cursor=visit.query("cursor"), **period))
    return visit.page("payees/statement.html", kinds=kinds, payee=payee, period=period, lines=lines)


async def close(visit: Visit) -> web.Response:
    if not visit.typed("understood"):
        raise invalid("understood", "Tick the box, since nothing reopens a day")
    closed = await visit.api.post("/periods/close", {"through": visit.typed("through")})
    return visit.redirect(url("reports"), f"The books are closed through {day(closed['through'])}")


async def _file(visit: Visit, *route: str) -> web.StreamResponse:
    if (format := visit.query("format")) not in ("csv", "xlsx", "beancount"):
        raise invalid("format", "The format must be csv, xlsx or beancount")
    return await download(visit, path(*route, format=format, **_period(visit)))


def _period(visit: Visit) -> dict[str, str]:
    """This month so far, until the form is sent. After that an empty day leaves its end open."""
    today = datetime.now(IST).date()
    if visit.request.query.keys() & {"from", "to"}:
        return {"from": visit.query("from"), "to": visit.query("to") or str(today)}
    return {"from": str(today.replace(day=1)), "to": str(today)}
