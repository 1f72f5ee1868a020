"""The books against Razorpay: runs, what they found, and settlements."""

import asyncio

from aiohttp import web

from splitroute_console.web.api import Json, path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url

PAGE_ROWS = 50


def add_to(site: Site) -> None:
    site.menu("Finance", "Reconciliation", "/reconciliations", "books:read", "M4 8h15l-3-4M20 16H5l3 4")
    site.get("/reconciliations", listing, "books:read")
    site.post("/reconciliations", request, "books:write", listing)
    site.get("/reconciliations/{id}", show, "books:read")
    site.get("/settlements", settlements, "books:read")
    site.get("/settlements/{id}", settlement, "books:read")


async def listing(visit: Visit) -> web.Response:
    return visit.page("finance/reconciliations.html", **await _page(visit, "reconciliations"))


async def request(visit: Visit) -> web.Response:
    run = await visit.api.post("/reconciliations", {"since": visit.typed("since") or None})
    return visit.redirect(url("reconciliations", run["id"]))


async def show(visit: Visit) -> web.Response:
    route = "reconciliations", visit.part("id")
    run, found, disagreeing = await asyncio.gather(
        visit.api.get(path(*route)),
        _page(visit, *route, "findings", state=visit.query("state")),
        visit.api.get(path(*route, "findings", state="open", limit=1)),
    )
    return visit.page("finance/reconciliation.html", run=run, disagrees=bool(disagreeing["findings"]), **found)


async def settlements(visit: Visit) -> web.Response:
    found: Json = {"settlements": [], "next_cursor": None}
    with visit.showing_refusal():
        found = await _page(visit, "settlements", payee=visit.query("payee"), utr=visit.query("utr"))
    return visit.page("finance/settlements.html", **found)


async def settlement(visit: Visit) -> web.Response:
    return visit.page("finance/settlement.html", settlement=await _page(visit, "settlements", visit.part("id")))


async def _page(visit: Visit, *route: str, **filters: str) -> Json:
    return await visit.api.get(path(*route, limit=PAGE_ROWS, cursor=visit.query("cursor"), **filters))
