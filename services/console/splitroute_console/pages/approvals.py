"""What waits for a second person."""

from functools import partial

from aiohttp import web

from splitroute_console.web.api import path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, own_page, url


def add_to(site: Site) -> None:
    site.menu("", "Approvals", "/approvals", "approvals:read", "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM8 12.5l3 3 5-6")
    site.get("/approvals", listing, "approvals:read")
    for verb in ("approve", "decline"):  # each kind has a permission of its own, which the API checks
        site.post(f"/approvals/{{id}}/{verb}", partial(decide, verb), "approvals:read", listing)


async def listing(visit: Visit) -> web.Response:
    status = "" if visit.query("show") == "all" else "pending"
    found = await visit.api.get(path("admin", "approvals", status=status, limit=50, cursor=visit.query("cursor")))
    return visit.page("approvals.html", only_waiting=bool(status), **found)


async def decide(verb: str, visit: Visit) -> web.Response:
    approval = await visit.api.post(path("admin", "approvals", visit.part("id"), verb))
    back = own_page(visit.typed("next") or url("approvals"))
    if approval["status"] == "approved":
        return visit.redirect(back, "Approved. It has yet to finish, and is tried until it does", "wait")
    return visit.redirect(back, "Approved, and done" if verb == "approve" else "Declined")
