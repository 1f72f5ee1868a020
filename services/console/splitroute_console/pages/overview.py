"""The first page: what waits, and the money of recent days."""

from aiohttp import web

from splitroute_console.shown.charts import chart_of
from splitroute_console.web.api import path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit

SPANS = ("7", "30", "90")


def add_to(site: Site) -> None:
    site.menu("", "Overview", "/", "books:read", "M5 20v-7M12 20V4M19 20V9")
    site.get("/", show, "books:read")


async def show(visit: Visit) -> web.Response:
    span = visit.query("days") if visit.query("days") in SPANS else "30"
    figures = await visit.api.get(path("operations", "overview", days=span))
    return visit.page("overview.html", figures=figures, span=span, spans=SPANS, chart_of=chart_of)
