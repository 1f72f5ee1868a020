"""The one search box."""

from aiohttp import web

from splitroute_console.web.api import Json, Refused
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url

_PHONE_DIGITS = 10


def add_to(site: Site) -> None:
    site.get("/search", show, "orders:read")
    site.post("/search", submit, "orders:read")


async def submit(visit: Visit) -> web.Response:
    """Results get an address to go back to, unless it would put a phone or an email into proxies' logs."""
    typed = visit.typed("q")
    if "@" in typed or sum(map(str.isdigit, typed)) >= _PHONE_DIGITS or len(typed) > 100:
        return await _results(visit, typed)
    return visit.redirect(url("search", q=typed))


async def show(visit: Visit) -> web.Response:
    return await _results(visit, visit.query("q"))


async def _results(visit: Visit, typed: str) -> web.Response:
    found: Json = {"orders": [], "payees": [], "more": False}
    try:
        if typed:
            found = await visit.api.post("/operations/search", {"q": typed})
    except Refused as refusal:
        if refusal.status != 422:
            raise
        visit.refusal = Refused(422, refusal.code, "Search for 1 to 254 characters, with a letter or digit among them")
    if location := _only_match(found):
        return visit.redirect(location)
    return visit.page("search.html", searched=typed, **found)


def _only_match(found: Json) -> str | None:
    """A whole order number is also the start of longer ones, and still means that order."""
    orders, payees = found["orders"], found["payees"]
    exact = [each for each in (*orders, *payees) if each["exact"]]
    if len(exact) == 1 and exact[0] in orders:
        return url("orders", exact[0]["id"])
    if len(orders) + len(payees) != 1:
        return None
    return url("orders", orders[0]["id"]) if orders else url(*payees[0]["key"].split("/", 1))
