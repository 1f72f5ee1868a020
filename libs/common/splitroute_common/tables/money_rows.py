"""Reads a bank's response, or a list of opening balances, into rows for the API to judge."""

import re
from collections.abc import Sequence
from typing import Any

from splitroute_common.tables.grid import DateCell, UnreadableTable
from splitroute_common.tables.header import Column
from splitroute_common.tables.reader import Table, read_table

Json = dict[str, Any]

BANK_RESPONSE = (
    Column(
        "reference",
        "reference no, ref, ref no, customer reference, customer reference no, customer ref, customer ref no,"
        "cust ref no, client reference, client ref no, payment reference, payment ref no, your reference",
        required=True,
    ),
    Column("status", "payment status, transaction status, txn status, result, outcome"),
    Column("utr", "utr no, bank utr, bank utr no, utr reference, utr ref no, rrn, utr/rrn"),
    Column("reason", "error, failure reason, rejection reason, reject reason, return reason, error description"),
    Column("amount", "amt, payment amount, transaction amount, txn amount"),
)


def balance_columns(kind: str | None) -> list[Column]:
    """A file of drivers whose heading is "Driver ID" cannot be taken for one of restaurants."""
    called = {"restaurant": "restaurant id, store id, outlet id", "driver": "driver id, rider id", None: ""}[kind]
    return [
        Column("id", f"payee, payee id, {called}", required=True),
        Column("kind", "type, payee type"),
        Column("amount", "balance, opening balance, closing balance, amt", required=True),
    ]


def read_rows(columns: Sequence[Column], **file: Any) -> tuple[list[Json], list[Json]]:
    """The rows that could be read, and the problems of the rest."""
    rows: list[Json] = []
    problems: list[Json] = []
    with read_table(columns=columns, **file) as table:
        _refuse_doubtful_headings(table)
        for number, cells, problem in table.rows:
            dated = (f"{name} was stored as a date" for name, cell in cells.items() if isinstance(cell, DateCell))
            if problem := problem or next(dated, ""):
                problems.append({"row": number, "problem": problem})
            elif not _is_total(cells):
                rows.append({"row": number} | {name: str(cell) for name, cell in cells.items()})
    if not (rows or problems):
        raise UnreadableTable("the file has no rows below its header")
    return rows, problems


def _refuse_doubtful_headings(table: Table) -> None:
    """Each of these would change what the other columns mean."""
    if re.search(r"paise|lakh|crore|'000", heading := table.headings.get("amount", ""), re.IGNORECASE):
        raise UnreadableTable(f"the column {heading!r} must hold rupees: convert it, and rename it")
    for heading in table.ignored_headings:
        if "id" in table.headings and re.fullmatch(r"(dr|cr|debit|credit)\W*(dr|cr|debit|credit)?\W*", heading.lower()):
            raise UnreadableTable(f"the column {heading!r} is not read: remove it, and make what a payee owes negative")
        if "utr" in table.headings and "status" not in table.headings and re.search("stat|remark", heading.lower()):
            raise UnreadableTable(
                f"if {heading!r} says whether a line was paid, add --column 'status={heading}'. If not, remove it"
            )


def _is_total(cells: dict[str, str]) -> bool:
    """The sum that people put below a list."""
    labels = {cell.lower().strip(": ") for name, cell in cells.items() if name != "amount"}
    return not cells or (bool(labels) and labels <= {"total", "grand total"})
