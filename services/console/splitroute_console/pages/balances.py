"""What each payee is owed or owes, freezing it, and putting it right by hand."""

from functools import partial

from aiohttp import web

from splitroute_console.pages import payees
from splitroute_console.web import forms
from splitroute_console.web.api import invalid, path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url

_SIGNS = {"credit": 1, "debit": -1}


def add_to(site: Site) -> None:
    site.menu("Finance", "Balances", "/balances", "books:read", "M4 7h16v12H4zM4 7l12-3v3M16 13h.01")
    site.get("/balances", listing, "books:read")
    for kinds in payees.KINDS:
        for verb, handler in (("freeze", freeze), ("deposit", deposit), ("adjust", adjust)):
            site.post(f"/{kinds}/{{id}}/{verb}", partial(handler, kinds), "books:write", partial(payees.show, kinds))


async def listing(visit: Visit) -> web.Response:
    filters = {name: visit.query(name) for name in ("kind", "only")}
    found = await visit.api.get(path("balances", limit=50, cursor=visit.query("cursor"), **filters))
    return visit.page("finance/balances.html", filters=filters, **found)


async def freeze(kinds: str, visit: Visit) -> web.Response:
    verb = "unfreeze" if visit.typed("frozen") == "false" else "freeze"
    now = await visit.api.post(path(kinds, visit.part("id"), verb), {"reason": visit.typed("reason")})
    said = "Frozen. It goes on earning, and nothing is released or paid out" if now["frozen"] else "No longer frozen"
    return visit.redirect(url(kinds, visit.part("id")), said)


async def deposit(kinds: str, visit: Visit) -> web.Response:
    return await _ask(kinds, visit, "cash_deposit", 1)


async def adjust(kinds: str, visit: Visit) -> web.Response:
    if visit.typed("side") not in _SIGNS:
        raise invalid("side", "Choose whether to add to the balance or take from it")
    return await _ask(kinds, visit, "adjustment", _SIGNS[visit.typed("side")])


async def _ask(kinds: str, visit: Visit, kind: str, sign: int) -> web.Response:
    paise = sign * forms.paise(visit.typed("amount_paise"), "amount_paise")
    body = {"kind": kind, "amount_paise": paise, "reason": visit.typed("reason")}
    await visit.api.post(path(kinds, visit.part("id"), "adjustments"), body)
    return visit.redirect(url(kinds, visit.part("id")), "Asked. Nothing moves until a second person approves", "wait")
