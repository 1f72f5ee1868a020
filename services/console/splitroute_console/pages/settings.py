"""Restaurant confirmation, and what Razorpay's dashboard must be told."""

import asyncio

from aiohttp import web

from splitroute_console.web import forms
from splitroute_console.web.api import invalid
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url


def add_to(site: Site) -> None:
    site.menu("System", "Settings", "/settings", "settings:read", "M4 7h10M18 7h2M4 17h2M10 17h10M14 4v6M10 14v6")
    site.get("/settings", confirmation, "settings:read")
    site.post("/settings/confirmation", switch, "settings:write", confirmation)
    site.post("/settings/answer-times", set_answer_times, "settings:write", confirmation)
    site.get("/settings/razorpay", razorpay, "settings:read")
    site.post("/settings/razorpay", ask_for_secret, "secrets:write", razorpay)


async def confirmation(visit: Visit) -> web.Response:
    gate, times = await asyncio.gather(*map(visit.api.get, ("/settings/confirmation", "/settings/answer-times")))
    return visit.page("settings/confirmation.html", gate=gate, times=times)


async def switch(visit: Visit) -> web.Response:
    since: str | None
    match visit.typed("mode"):
        case "off":
            since = None
        case "now":
            since = "now"
        case "from":
            since = forms.moment(visit.typed("feature_enabled_from"), "feature_enabled_from")
        case _:
            raise invalid("mode", "Choose what to change it to")
    await visit.api.send("PUT", "/settings/confirmation", {"feature_enabled_from": since})
    return visit.redirect(url("settings"), f"Confirmation is {'on' if since else 'off'}")


async def set_answer_times(visit: Visit) -> web.Response:
    names = ("timeout_minutes", "schedule_lead_minutes")
    body = {name: forms.number(visit.typed(name), name) for name in names}
    await visit.api.send("PUT", "/settings/answer-times", body)
    return visit.redirect(url("settings"), "Saved, for orders placed from now on")


async def razorpay(visit: Visit) -> web.Response:
    keys, waiting = await asyncio.gather(
        *map(visit.api.get, ("/admin/settings/razorpay", "/admin/approvals?status=pending&kind=webhook-secret"))
    )
    return visit.page("settings/razorpay.html", keys=keys, approvals=waiting["approvals"])


async def ask_for_secret(visit: Visit) -> web.Response:
    await visit.api.send("PUT", "/admin/settings/webhook-secret", {"webhook_secret": visit.typed("webhook_secret")})
    return visit.redirect(url("settings", "razorpay"), "Asked. The secret changes once another admin approves", "wait")
