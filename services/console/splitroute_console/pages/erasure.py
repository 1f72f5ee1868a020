"""Erasing a customer's or a payee's personal data."""

from functools import partial

from aiohttp import web

from splitroute_console.web.api import invalid, path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url


def add_to(site: Site) -> None:
    for kinds in ("customers", "restaurants", "drivers"):
        site.get(f"/{kinds}/{{id}}/erase", partial(show, kinds), "personal-data:erase")
        site.post(f"/{kinds}/{{id}}/erase", partial(erase, kinds), "personal-data:erase", partial(show, kinds))


async def show(kinds: str, visit: Visit) -> web.Response:
    return visit.page("erase.html", kinds=kinds, id=visit.part("id"), back=_owner_page(kinds, visit))


async def erase(kinds: str, visit: Visit) -> web.Response:
    if visit.typed("id") != visit.part("id"):
        raise invalid("id", "That is not the same id, so nothing was erased")
    done = await visit.api.post(path("admin", kinds, visit.part("id"), "erase"))
    return visit.redirect(_owner_page(kinds, visit), f"Records erased: {done['erased_records']}")


def _owner_page(kinds: str, visit: Visit) -> str:
    return url("orders", customer_id=visit.part("id")) if kinds == "customers" else url(kinds, visit.part("id"))
