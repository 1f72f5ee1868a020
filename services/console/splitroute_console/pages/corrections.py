"""Correcting the details of a payee whose account was refused."""

import asyncio
from functools import partial

from aiohttp import web

from splitroute_console.pages.payees import KINDS, shown_in_ledger
from splitroute_console.web.api import Json, Refused, path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url

GROUPS = {
    "Contact": {"name": "Name", "contact_name": "Contact's name", "email": "Email", "phone": "Phone", "pan": "PAN"},
    "Business": {
        "business.legal_name": "Legal name",
        "business.type": "Type",
        "business.pan": "Business PAN",
        "business.gstin": "GSTIN",
    },
    "Address": {
        "address.street": "Street",
        "address.city": "City",
        "address.state": "State",
        "address.postal_code": "PIN code",
    },
    "Bank": {"bank.account_number": "Account number", "bank.ifsc": "IFSC", "bank.beneficiary_name": "Account holder"},
}
_FIELDS = [name for group in GROUPS.values() for name in group]


def add_to(site: Site) -> None:
    for kinds in KINDS:
        site.get(f"/{kinds}/{{id}}/correct", partial(show, kinds), "payees:write")
        site.post(f"/{kinds}/{{id}}/correct", partial(correct, kinds), "payees:write", partial(show, kinds))


async def show(kinds: str, visit: Visit) -> web.Response:
    payee, details = await asyncio.gather(
        visit.api.get(path(kinds, visit.part("id"))), visit.api.get(path(kinds, visit.part("id"), "details"))
    )
    stored = {}
    for field in _FIELDS:
        group, _, name = field.rpartition(".")
        stored[field] = (details[group] if group else details)[name] or ""
    return visit.page("payees/correct.html", kinds=kinds, payee=payee, details=details, stored=stored, groups=GROUPS)


async def correct(kinds: str, visit: Visit) -> web.Response:
    """Sends only what differs from what the form showed, so that it undoes nobody else's change."""
    changed = {field for field in _FIELDS if visit.typed(field) != visit.typed(f"was.{field}")}
    if not changed:
        raise Refused(422, "MISSING_FIELD", "Nothing was changed. Change a field, and save again")
    if "bank.account_number" in changed:
        changed |= GROUPS["Bank"].keys()
    body: Json = {}
    for field in changed:
        group, _, name = field.rpartition(".")
        (body.setdefault(group, {}) if group else body)[name] = visit.typed(field)
    payee = await visit.api.send("PATCH", path(kinds, visit.part("id"), "details"), body)
    await shown_in_ledger(visit, kinds, payee)
    if payee["bank_change"] == "requested":
        return visit.redirect(url(kinds, payee["id"]), "Saved. The new bank waits for a second person", "wait")
    return visit.redirect(url(kinds, payee["id"]), "Saved. Correct the platform's own record too")
