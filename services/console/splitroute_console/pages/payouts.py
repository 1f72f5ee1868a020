"""Payout runs: a preview, the request for approval, and what becomes of each line."""

import asyncio

from aiohttp import web

from splitroute_console.web import forms
from splitroute_console.web.api import path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url


def add_to(site: Site) -> None:
    site.menu("Finance", "Payouts", "/payouts", "books:read", "M4 12h12M12 7l5 5-5 5M20 5v14")
    site.get("/payouts", listing, "books:read")
    site.post("/payouts", preview, "books:write", listing)
    site.get("/payouts/{id}", show, "books:read")
    site.post("/payouts/{id}/request", request, "books:write", show)


async def listing(visit: Visit) -> web.Response:
    return visit.page("finance/payouts.html", **await visit.api.get(path("payout-runs", cursor=visit.query("cursor"))))


async def preview(visit: Visit) -> web.Response:
    minimum_paise = forms.paise(visit.typed("minimum_paise"), "minimum_paise")
    body = {"method": visit.typed("method"), "kind": visit.typed("kind") or None, "minimum_paise": minimum_paise}
    run = await visit.api.post("/payout-runs", body)
    return visit.redirect(url("payouts", run["id"]))


async def show(visit: Visit) -> web.Response:
    run_id, place = visit.part("id"), {name: visit.query(name) for name in ("status", "cursor")}
    run, lines, waiting = await asyncio.gather(
        visit.api.get(path("payout-runs", run_id)),
        visit.api.get(path("payout-runs", run_id, "lines", limit=100, **place)),
        visit.api.get(path("admin", "approvals", status="pending", subject=run_id)),
    )
    return visit.page("finance/payout.html", run=run, approvals=waiting["approvals"], **lines)


async def request(visit: Visit) -> web.Response:
    await visit.api.post(path("payout-runs", visit.part("id"), "request"))
    said = "Asked. Nothing moves until a second person approves"
    return visit.redirect(url("payouts", visit.part("id")), said, "wait")
