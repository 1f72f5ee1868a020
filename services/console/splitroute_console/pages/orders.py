"""Lists of orders, and the order page."""

import asyncio

from aiohttp import web

from splitroute_console.shown import answer, split
from splitroute_console.web.api import path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit

PAGE_ROWS = 50

_OWNERS = ("customer_id", "restaurant_id", "driver_id")


def add_to(site: Site) -> None:
    site.menu("", "Orders", "/orders", "orders:read", "M6 3h12v18l-3-2-3 2-3-2-3 2zM9 8h6M9 12h6")
    site.get("/orders", listing, "orders:read")
    site.get("/orders/{id}", show, "orders:read")


async def listing(visit: Visit) -> web.Response:
    owners = {name: visit.query(name) for name in _OWNERS if visit.query(name)}
    found = await visit.api.get(path("operations", "orders", limit=PAGE_ROWS, cursor=visit.query("cursor"), **owners))
    return visit.page("orders/list.html", owners=owners, **found)


async def show(visit: Visit) -> web.Response:
    page, waiting = await asyncio.gather(
        visit.api.get(path("operations", "orders", visit.part("id"))),
        visit.api.get(path("admin", "approvals", status="pending", subject=visit.part("id"))),
    )
    settlements = None
    if any(transfer["status"] in ("released", "reversed") for transfer in page["order"]["transfers"]):
        settlements = (await visit.api.get(path("orders", visit.part("id"))))["settlements"]
    names = {payee["key"]: payee["name"] for payee in page["payees"] if payee["name"]}
    flows = split.flows_of(page["order"], names)
    return visit.page(
        "orders/order.html",
        **page,
        names=names,
        causes={line["sequence"]: line["sentence"] for line in page["timeline"] if line["sequence"] is not None},
        settlements=settlements,
        approvals=waiting["approvals"],
        answer=answer.answer_for(page["order"], flows),
        flows=flows,
        ribbons=split.ribbons_of(flows),
    )
