"""Each lane's backlog and failures, and the pauses."""

import asyncio

from aiohttp import web

from splitroute_console.web.api import path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url


def add_to(site: Site) -> None:
    site.menu("System", "Lanes", "/lanes", "operations:read", "M3 12h4l3-7 4 14 3-7h4")
    site.get("/lanes", show, "operations:read")
    site.post("/lanes/{lane}", pause, "lanes:pause", show)


async def show(visit: Visit) -> web.Response:
    lanes, health, queue = await asyncio.gather(
        *map(visit.api.get, ("/operations/lanes", "/operations/health", "/operations/attention?limit=1"))
    )
    flagged = sum(kind["count"] for kind in queue["counts"] if kind["kind"] == "order_flagged")
    return visit.page("lanes.html", **lanes, health=health, open=queue["open"], flagged=flagged)


async def pause(visit: Visit) -> web.Response:
    body = {"paused": visit.typed("paused") == "true", "reason": visit.typed("reason")}
    now = await visit.api.send("PUT", path("operations", "pauses", visit.part("lane")), body)
    return visit.redirect(url("lanes"), f"{now['lane'].capitalize()} are {'paused' if now['paused'] else 'running'}")
