"""Commission and tax: the dated rules, beginning or ending a rate, and a quote."""

import re

from aiohttp import web

from splitroute_common.clock import now_ms
from splitroute_common.rule_changes import ended_at
from splitroute_console.web import forms
from splitroute_console.web.api import Json, Refused, invalid, path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url

KINDS = ("commission", "discount_funding", "gst_on_food", "gst_on_delivery", "gst_on_fees", "tds")
QUOTED = ("food", "packaging", "discount", "delivery", "tip", "wallet")

_RULE = re.compile(r"rules\[\d+\]\.")


def add_to(site: Site) -> None:
    site.menu("Finance", "Rules", "/rules", "settings:read", "M19 5 5 19M7 5a2 2 0 1 0 .01 0M17 15a2 2 0 1 0 .01 0")
    site.get("/rules", listing, "settings:read")
    site.get("/rules/edit", edit, "settings:write")
    site.post("/rules/edit", save, "settings:write", edit)
    site.get("/rules/quote", quote, "orders:read")


async def listing(visit: Visit) -> web.Response:
    return visit.page("finance/rules.html", kinds=KINDS, **await visit.api.get("/rules"))


async def edit(visit: Visit, would_be: Json | None = None) -> web.Response:
    return visit.page("finance/rule.html", book=await visit.api.get(_book(visit)), would_be=would_be)


async def save(visit: Visit) -> web.Response:
    """The new rate ends the one before it, and replaces any that would have followed."""
    start, before = visit.typed("from") or "now", await visit.api.get(_book(visit))
    try:
        rules = [_as_text(rule) for rule in ended_at(before["rules"], start, now_ms())]
    except ValueError as complaint:
        raise invalid("from", f"The start {complaint}") from None
    if not visit.typed("ends"):
        rules.append(_typed_rule(visit) | {"from": start})
    is_saved = visit.typed("step") == "save"
    try:
        book = await visit.api.send("PUT", _book(visit, dry_run="" if is_saved else "true"), {"rules": rules})
    except Refused as refusal:
        if refusal.code == "RULE_IN_THE_PAST":
            raise invalid("from", "Orders have used the past rates. Start now, or later") from None
        message, field = _RULE.sub("", refusal.message), _RULE.sub("", refusal.field or "")
        raise Refused(refusal.status, refusal.code, message, field) from None
    return (
        visit.redirect(url("rules"), "Saved. Earlier orders keep their rates") if is_saved else await edit(visit, book)
    )


async def quote(visit: Visit) -> web.Response:
    quoted = None
    if visit.request.query:
        with visit.showing_refusal():
            amounts = {name: forms.paise(visit.query(name), name) for name in QUOTED if visit.query(name)}
            body = {name: visit.query(name) or None for name in ("restaurant_id", "zone", "at")}
            quoted = await visit.api.post("/quotes", body | {"amounts": amounts})
    return visit.page("finance/quote.html", asked=QUOTED, quoted=quoted)


def _book(visit: Visit, **query: str) -> str:
    restaurant, code = visit.query("restaurant"), visit.query("code")
    if restaurant and code:
        raise invalid("code", "A rule is for a restaurant or for a discount code, not both")
    scope = ("restaurants", restaurant) if restaurant else ("discounts", code) if code else ()
    return path("rules", visit.query("kind") or KINDS[0], *scope, **query)


def _typed_rule(visit: Visit) -> Json:
    rule: Json = {name: visit.typed(name) for name in ("no_pan_percent", "remitted_by") if visit.typed(name)}
    if visit.typed("threshold_paise"):
        rule["threshold_paise"] = forms.paise(visit.typed("threshold_paise"), "threshold_paise")
    return rule | {"percent": visit.typed("percent")}


def _as_text(rule: Json) -> Json:
    """A rate never passes through a float."""
    return {name: str(value) if name.endswith("percent") else value for name, value in rule.items()}
