"""Restaurants and drivers: the list, one payee, and trying its onboarding again."""

import asyncio
from functools import partial

from aiohttp import web

from splitroute_console.web.api import Json, Refused, path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url

KINDS = ("restaurants", "drivers")
RECENT_ORDERS = 10

_ENGINE_WAIT_S = 2


def add_to(site: Site) -> None:
    site.menu("", "Payees", "/payees", "payees:read", "M4 9l1.5-5h13L20 9zM5.5 9v11h13V9M10 20v-6h4v6")
    site.get("/payees", listing, "payees:read")
    for kinds in KINDS:
        site.get(f"/{kinds}/{{id}}", partial(show, kinds), "payees:read")
        site.post(f"/{kinds}/{{id}}/retry", partial(retry, kinds), "payees:write", partial(show, kinds))


async def listing(visit: Visit) -> web.Response:
    filters = {name: visit.query(name) for name in ("kind", "status", "q")}
    found = await visit.api.get(path("operations", "payees", limit=50, cursor=visit.query("cursor"), **filters))
    return visit.page("payees/list.html", filters=filters, **found)


async def show(kinds: str, visit: Visit) -> web.Response:
    payee_id = visit.part("id")
    page, waiting, recent, balance = await asyncio.gather(
        visit.api.get(path("operations", kinds, payee_id)),
        visit.api.get(path("admin", "approvals", status="pending", subject=f"{kinds}/{payee_id}")),
        visit.api.get(path("operations", "orders", limit=RECENT_ORDERS, **{f"{kinds[:-1]}_id": payee_id})),
        _balance(visit, kinds),
    )
    approvals, orders = waiting["approvals"], recent["orders"]
    return visit.page("payees/payee.html", **page, approvals=approvals, orders=orders, balance=balance)


async def _balance(visit: Visit, kinds: str) -> Json | None:
    """It is the engine's, and the rest of the page is most needed when the engine is away."""
    try:
        return await asyncio.wait_for(visit.api.get(path(kinds, visit.part("id"), "balance")), _ENGINE_WAIT_S)
    except (Refused, TimeoutError):
        return None


async def retry(kinds: str, visit: Visit) -> web.Response:
    await shown_in_ledger(visit, kinds, await visit.api.post(path(kinds, visit.part("id"), "retry-onboarding")))
    message = "Onboarding is queued again"
    if not visit.wants_fragment:
        return visit.redirect(url(kinds, visit.part("id")), message)
    page = await visit.api.get(path("operations", kinds, visit.part("id")))
    return visit.page("payees/row.html", payee=page["payee"], message=message)


async def shown_in_ledger(visit: Visit, kinds: str, changed: Json) -> None:
    def has_caught_up(page: Json) -> bool:
        payee = page["payee"]
        is_same = (payee["name"], payee["bank_change"]) == (changed["name"], changed["bank_change"])
        return is_same and payee["status"] in (changed["account"]["status"], "active")

    await visit.api.catch_up(path("operations", kinds, visit.part("id")), has_caught_up)
