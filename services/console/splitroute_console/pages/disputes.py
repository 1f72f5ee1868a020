"""Disputes by their deadlines, and the evidence for each."""

from aiohttp import web

from splitroute_console.web.api import path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit


def add_to(site: Site) -> None:
    site.menu("Finance", "Disputes", "/disputes", "orders:read", "M6 21V4h12l-3 4.5 3 4.5H6")
    site.get("/disputes", listing, "orders:read")
    site.get("/orders/{id}/disputes/{dispute}", evidence, "orders:read")


async def listing(visit: Visit) -> web.Response:
    place = {name: visit.query(name) for name in ("status", "cursor")}
    return visit.page("finance/disputes.html", **await visit.api.get(path("disputes", limit=50, **place)))


async def evidence(visit: Visit) -> web.Response:
    gathered = await visit.api.get(path("orders", visit.part("id"), "disputes", visit.part("dispute"), "evidence"))
    return visit.page("finance/evidence.html", evidence=gathered)
