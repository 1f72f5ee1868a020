"""Judges every row by the API's own rules, and finds the duplicates. It needs no API."""

import hashlib
import re
from collections.abc import Iterable
from typing import Literal

import msgspec

from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import decode
from splitroute_api.bodies.payee import PAYEE, read_payee
from splitroute_api.refusal import Refusal
from splitroute_cli.payee_import.cells import body_of, spreadsheet_problems
from splitroute_common.tables.reader import Row
from splitroute_schemas.events import PayeeKind

Outcome = Literal["ready", "created", "updated", "duplicate", "refused", "not_sent"]

# A bank number or a PAN, which a cell in the wrong column would bring into the report.
_PRIVATE = re.compile(r"(?:\d[ -]?){8,}\d|[A-Z]{5} ?\d{4} ?[A-Z]", re.IGNORECASE)
_ROUNDED = re.compile(r"[1-9]\d{14}0+")


class Entry(msgspec.Struct, gc=False):
    """What becomes of one row."""

    row: int
    id: str
    name: str
    outcome: Outcome = "ready"
    reason: str = ""
    warning: str = ""
    bank_last4: str = ""
    body: bytes = b""

    def refuse(self, reason: str) -> None:
        self.outcome, self.reason, self.body = "refused", reason, b""

    def warn(self, warning: str) -> None:
        self.warning = f"{self.warning}; {warning}" if self.warning else warning


def masked(text: str) -> str:
    return _PRIVATE.sub(lambda match: "…" + match[0][-4:], text)[:200]


class Checker:
    def __init__(self, kind: PayeeKind) -> None:
        self._kind = kind
        self._by_id: dict[str, list[tuple[Entry, bytes]]] = {}
        self._first_with: dict[bytes, Entry] = {}

    def check(self, rows: Iterable[Row]) -> list[Entry]:
        entries = [self._entry(row) for row in rows]
        for same_id in self._by_id.values():
            if len(same_id) > 1:
                _settle_duplicates(same_id)
        return entries

    def _entry(self, row: Row) -> Entry:
        entry = Entry(row.number, str(row.cells.get("id", "")), str(row.cells.get("name", "")))
        meaning = b""
        if problem := row.problem or "; ".join(spreadsheet_problems(row.cells)):
            entry.refuse(problem)
        elif not entry.id:
            entry.refuse("id is missing")
        else:
            try:
                meaning = self._validate(entry, row)
            except Refusal as refusal:
                entry.refuse(refusal.message)
        if entry.id:
            self._by_id.setdefault(entry.id, []).append((entry, meaning))
        return entry

    def _validate(self, entry: Entry, row: Row) -> bytes:
        """Returns a digest that two spellings of the same details share."""
        fields.identifier(entry.id, "id")
        entry.body = msgspec.json.encode(body_of(row.cells))
        profile, details = read_payee(self._kind, decode(entry.body, PAYEE), lambda _: "")
        if details.problem:
            entry.refuse(details.problem)
            return b""
        entry.name, entry.bank_last4 = details.name, details.bank_last4
        if _ROUNDED.fullmatch(profile.bank.account_number):
            entry.warn("the account number has only zeros after its 15th digit, as when a spreadsheet has rounded it")
        for what, value in (
            ("email", profile.email.lower()),
            ("bank account", profile.bank.ifsc[:4] + profile.bank.account_number),
            ("Razorpay account", details.adopt_account_id),
        ):
            if value and (first := self._first_with.setdefault(_digest((what, value)), entry)).id != entry.id:
                entry.warn(f"row {first.row} has the same {what}")
        return _digest((profile, details))


def _settle_duplicates(same_id: list[tuple[Entry, bytes]]) -> None:
    """Of rows that disagree none goes ahead, since nothing says which is right."""
    first, *later = entries = [entry for entry, _ in same_id]
    if len({meaning for _, meaning in same_id}) == 1 and first.outcome == "ready":
        for entry in later:
            entry.outcome, entry.reason = "duplicate", f"it repeats row {first.row}"
        return
    for entry in entries:
        if entry.outcome == "ready":
            other = later[0] if entry is first else first
            entry.refuse(f"row {other.row} has the same id, and the rows with that id differ: keep one")


def _digest(value: object) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(value), digest_size=16).digest()
