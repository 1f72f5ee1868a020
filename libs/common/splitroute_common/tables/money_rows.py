"""Reads a bank's response, or a list of opening balances, into rows for the API to judge."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from splitroute_common.tables.grid import DateCell, UnreadableTable
from splitroute_common.tables.header import Column
from splitroute_common.tables.reader import Row, Table, read_table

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
    doubted: dict[str, int] = {}
    with read_table(columns=columns, **file) as table:
        _refuse_doubtful_headings(table)
        for row in table.rows:
            if problem := row.problem or _problem_of(row):
                problems.append({"row": row.number, "problem": problem})
                doubted |= dict.fromkeys(_possible_references(row), row.number)
            elif not _is_total(row.cells):
                rows.append({"row": row.number} | {name: str(cell) for name, cell in row.cells.items()})
    if not (rows or problems):
        raise UnreadableTable("the file has no rows below its header")
    # The API checks that the rows of one reference agree, but it never sees a row that could not be read.
    trusted: list[Json] = []
    for read in rows:
        if other := doubted.get(plain_reference(read.get("reference", ""))):
            problems.append({"row": read["row"], "problem": f"its reference is also on row {other}: mend that row"})
        else:
            trusted.append(read)
    return trusted, sorted(problems, key=lambda problem: problem["row"])


def plain_reference(typed: str) -> str:
    """The same for any two spellings that the API takes for one reference."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", typed))).upper()


def _possible_references(row: Row) -> set[str]:
    """A stray separator moves a reference to another cell, and an open quote puts whole rows into one."""
    cells = [*row.cells.values(), *row.unread]
    pieces = [piece for cell in cells for piece in re.split(r"[,;|\t\r\n]", cell)]
    return set(map(plain_reference, cells + pieces)) - {""}


def _problem_of(row: Row) -> str:
    if "utr" in row.cells and "status" not in row.cells and row.unread and not _is_total(row.cells):
        return "it has no status, and a cell that is not read may say that it failed: give it a status"
    return next((f"{name} was stored as a date" for name, cell in row.cells.items() if isinstance(cell, DateCell)), "")


def _refuse_doubtful_headings(table: Table) -> None:
    """Each of these would change what the other columns mean."""
    if re.search(r"paise|lakh|crore|'000", heading := table.headings.get("amount", ""), re.IGNORECASE):
        raise UnreadableTable(f"the column {heading!r} must hold rupees: convert it, and rename it")
    for heading in table.ignored_headings:
        if "id" in table.headings and re.fullmatch(r"(dr|cr|debit|credit)\W*(dr|cr|debit|credit)?\W*", heading.lower()):
            raise UnreadableTable(f"the column {heading!r} is not read: remove it, and make what a payee owes negative")
    # With no status a UTR means paid, and a rejected line can have one too.
    if "reference" in table.headings and "status" not in table.headings and (unread := table.ignored_headings):
        raise UnreadableTable(
            f"no column is known to be the status, and it may be {' or '.join(map(repr, unread))}: "
            f"name it with --column 'status={unread[0] if len(unread) == 1 else 'HEADING'}', or add a column Status"
        )


def _is_total(cells: dict[str, str]) -> bool:
    """The sum that people put below a list."""
    labels = {cell.lower().strip(": ") for name, cell in cells.items() if name != "amount"}
    return not cells or (bool(labels) and labels <= {"total", "grand total"})
