"""Handling fees: a table of slabs for each zone, and one for the rest."""

import re

from aiohttp import web

from splitroute_console.shown.words import typed_rupees
from splitroute_console.web import forms
from splitroute_console.web.api import Json, Refused, path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url

COLUMNS = {"from_paise": "From", "to_paise": "Up to", "flat_paise": "Flat fee", "percent": "Percent"}
SPARE_ROWS, ROWS_MAX = 3, 103

_SLAB = re.compile(r"slabs\[(\d+)\](?:\.(\w+))?")


def add_to(site: Site) -> None:
    site.get("/settings/fees", listing, "settings:read")
    site.get("/settings/fees/edit", edit, "settings:write")
    site.post("/settings/fees/edit", save, "settings:write", edit)


async def listing(visit: Visit) -> web.Response:
    return visit.page("settings/fees.html", **await visit.api.get("/settings/fee-slabs"))


async def edit(visit: Visit) -> web.Response:
    zone = "".join(visit.query("zone").lower().split())
    if visit.refusal:
        rows = _typed_rows(visit)
    else:
        tables = await visit.api.get("/settings/fee-slabs")
        rows = [_row_of(slab) for slab in tables["zones"].get(zone, tables["slabs"])]
        rows += [dict.fromkeys(COLUMNS, "")] * SPARE_ROWS
    return visit.page("settings/slabs.html", zone=zone, rows=rows, columns=COLUMNS)


async def save(visit: Visit) -> web.Response:
    if not (rows := _typed_rows(visit)):
        raise Refused(422, "MISSING_FIELD", "The form had no rows, so nothing was changed")
    filled = {number: row for number, row in enumerate(rows, 1) if any(row.values())}
    try:
        slabs = [_slab_of(row, place) for place, row in enumerate(filled.values())]
        zone = [visit.query("zone")] if visit.query("zone") else []
        await visit.api.send("PUT", path("settings", "fee-slabs", *zone), {"slabs": slabs})
    except Refused as refusal:
        raise _by_row(refusal, list(filled)) from None
    return visit.redirect(url("settings", "fees"), "Saved, for orders placed from now on")


def _typed_rows(visit: Visit) -> list[dict[str, str]]:
    numbers = [number for number in range(1, ROWS_MAX + 1) if f"{number}.from_paise" in visit.form]
    return [{column: visit.typed(f"{number}.{column}") for column in COLUMNS} for number in numbers]


def _row_of(slab: Json) -> dict[str, str]:
    amounts = {column: typed_rupees(slab[column]) for column in COLUMNS if column.endswith("_paise")}
    return amounts | {"percent": str(slab["percent"] or "")}


def _slab_of(row: dict[str, str], place: int) -> Json:
    slab: Json = {}
    for column, typed in row.items():
        if column == "percent" and typed:
            slab[column] = typed.removesuffix("%").strip()
        elif typed or column == "from_paise":
            slab[column] = forms.paise(typed, f"slabs[{place}].{column}")
    return slab


def _by_row(refusal: Refused, row_numbers: list[int]) -> Refused:
    """The API counts slabs from 0 and names fields. The form counts rows, empty ones too, and has headings."""
    if not (fault := _SLAB.fullmatch(refusal.field or "")):
        return refusal
    number, column = row_numbers[int(fault[1])], fault[2]
    message = refusal.message.replace(fault[0], column or "it", 1).replace("null", "empty")
    message = _SLAB.sub(lambda other: f"row {row_numbers[int(other[1])]}", message)
    message = re.sub("|".join(COLUMNS), lambda name: f"“{COLUMNS[name[0]]}”", message)
    return Refused(refusal.status, refusal.code, f"Row {number}: {message}", f"{number}.{column or 'flat_paise'}")
