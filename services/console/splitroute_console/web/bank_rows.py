"""Reads a bank's answer into rows, which the API judges. The command line reads workbooks and odder files."""

import csv
import io
import re

from splitroute_console.web.api import Json, Refused, invalid

ROWS_MAX = 1000

# Without the status, a payment that failed after it was given a UTR would be taken as paid.
_NEEDED = ("reference", "status", "utr")
_HEADINGS = {
    "reference": re.compile(r"(cust(omer)?|client|payment|your)?ref(erence)?(no|number)?"),
    "status": re.compile(r"(payment|transaction|txn)?status"),
    "utr": re.compile(r"(bank)?utr(no|number)?"),
    "reason": re.compile(r"(failure|reject(ion)?|return)?reason|error"),
    "amount": re.compile(r"(payment|transaction|txn)?amount(inr|rs)?"),
}


def rows_of(text: str, field: str) -> list[Json]:
    if "\ufffd" in text or "\0" in text:
        raise _unreadable(field, "The file is not CSV in UTF-8")
    try:
        lines = list(enumerate(csv.reader(io.StringIO(text, newline=""), skipinitialspace=True, strict=True), 1))
    except csv.Error:
        raise _unreadable(field, "The file has a quote that is out of place or not closed") from None
    below = ((number, cells) for number, cells in lines if "".join(cells).strip())
    names = next((names for _, cells in below if set(_NEEDED) <= set(names := list(map(_name_of, cells)))), None)
    if names is None:
        raise _unreadable(field, "No row has the headings Reference, Status and UTR, with commas between them")
    if twice := next((name for name in _HEADINGS if names.count(name) > 1), None):
        raise _unreadable(field, f"Two columns could each be the {twice}")
    rows: list[Json] = []
    for number, cells in below:
        if any(cells[len(names) :]):
            raise _unreadable(field, f"Row {number} has more cells than there are headings")
        rows.append({"row": number} | {name: cell.strip() for name, cell in zip(names, cells, strict=False) if name})
    if not 0 < len(rows) <= ROWS_MAX:
        raise _unreadable(field, f"The file must have 1 to {ROWS_MAX:,} rows below its headings")
    return rows


def _name_of(heading: str) -> str:
    letters = re.sub("[^a-z]", "", heading.lower())
    return next((name for name, pattern in _HEADINGS.items() if pattern.fullmatch(letters)), "")


def _unreadable(field: str, why: str) -> Refused:
    return invalid(field, f"{why}. Save it again, or give it to the command “splitroute payouts confirm”")
