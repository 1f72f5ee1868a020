"""Who changed what."""

from aiohttp import web

from splitroute_console.web.api import path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit


def add_to(site: Site) -> None:
    site.menu("System", "Audit trail", "/audit", "audit:read", "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2")
    site.get("/audit", listing, "audit:read")


async def listing(visit: Visit) -> web.Response:
    filters = {name: visit.query(name) for name in ("actor", "subject", "cursor")}
    return visit.page("audit.html", **await visit.api.get(path("admin", "audit", limit=50, **filters)))
