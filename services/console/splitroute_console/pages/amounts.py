"""Actions on an order for which a person types the amount: the form, a dry run of it, and then the action."""

import hashlib
import re
import secrets
from typing import NamedTuple

import msgspec
from aiohttp import web

from splitroute_console.shown.foreseen import sentences_of
from splitroute_console.web import forms
from splitroute_console.web.api import Json, Refused, path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url


class Action(NamedTuple):
    label: str
    route: str
    amount: str
    choices: dict[str, tuple[str, ...]]


ACTIONS = {
    "refund_part": Action(
        "Refund a part", "refunds", "amount_paise", {"borne_by": ("platform", "restaurant", "driver", "pro_rata")}
    ),
    "compensate": Action(
        "Compensate",
        "compensations",
        "amount_paise",
        {"to": ("driver", "restaurant"), "borne_by": ("platform", "restaurant")},
    ),
    "cancel": Action("Cancel with a charge", "cancel", "charge_paise", {}),
}


def add_to(site: Site) -> None:
    site.get("/orders/{id}/amounts/{action}", show, "refunds:write")
    site.post("/orders/{id}/amounts/{action}", submit, "refunds:write", show)


async def show(visit: Visit, foreseen: Json | None = None, fingerprint: str = "") -> web.Response:
    """The key is made with the empty form and kept from then on, so that sending it twice pays once."""
    return visit.page(
        "orders/amount.html",
        action=_action(visit),
        order=await visit.api.get(path("orders", visit.part("id"))),
        key=_typed_key(visit) or f"console-{secrets.token_hex(12)}",
        foreseen=foreseen,
        sentences=sentences_of(foreseen) if foreseen else [],
        fingerprint=fingerprint,
    )


async def submit(visit: Visit) -> web.Response:
    action, order_id = _action(visit), visit.part("id")
    if visit.typed("edit"):
        return await show(visit)
    if not (key := _typed_key(visit)):
        raise Refused(422, "MISSING_FIELD", "The form was incomplete, so nothing was done. Send it again")
    body: Json = {name: visit.typed(name) for name in (*action.choices, "reason")}
    body[action.amount] = forms.paise(visit.typed(action.amount), action.amount)
    if action.route == "cancel":
        body["by"] = "admin"
    api = visit.api.once(key)
    foreseen = await api.post(path("orders", order_id, action.route, dry_run="true"), body)
    if not foreseen["events"]:
        return visit.redirect(url("orders", order_id), "That had been done already, so nothing more was done", "wait")
    fingerprint = hashlib.sha256(msgspec.json.encode([body, sentences_of(foreseen)])).hexdigest()
    if visit.typed("previewed") != fingerprint:
        if visit.typed("previewed"):
            changed = "The order has changed since that preview. Nothing was done: look again"
            visit.refusal = Refused(409, "ORDER_CHANGED", changed)
        return await show(visit, foreseen, fingerprint)
    done = await api.post(path("orders", order_id, action.route), body)
    await visit.api.catch_up(path("orders", order_id), lambda seen: seen["sequence"] >= done["sequence"])
    return visit.redirect(url("orders", order_id), f"Done: {action.label.lower()}")


def _action(visit: Visit) -> Action:
    if visit.part("action") not in ACTIONS:
        raise Refused(404, "NOT_FOUND", "There is no such action")
    return ACTIONS[visit.part("action")]


def _typed_key(visit: Visit) -> str:
    return visit.typed("key") if re.fullmatch("console-[0-9a-f]{24}", visit.typed("key")) else ""
