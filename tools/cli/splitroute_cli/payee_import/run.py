"""The import from file to report."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, get_args

from splitroute_cli.output import counted, progress
from splitroute_cli.payee_import.check import Checker, Entry, Outcome, masked
from splitroute_cli.payee_import.columns import payee_columns
from splitroute_cli.reporting import Failure, Report
from splitroute_common.tables.grid import UnreadableTable
from splitroute_common.tables.reader import Row, Table, read_table
from splitroute_schemas.events import PayeeKind


def import_payees(kind: PayeeKind, *, dry_run: bool, at_once: int, **source: Any) -> Report:
    """`source` is for `read_table`."""
    stopped_by = None
    with ExitStack() as stack:
        if not dry_run:
            from splitroute_cli.api import Api
            from splitroute_cli.payee_import.send import send

            api = stack.enter_context(Api())  # a missing token is better found before a long read
        with read_table(columns=payee_columns(kind), **source) as table:
            entries = Checker(kind).check(_with_progress(table.rows))
        if not entries:
            raise UnreadableTable("the file has a header and no rows")
        if not dry_run:
            stopped_by = send(api, kind, entries, at_once)

    tally = Counter(entry.outcome for entry in entries)
    counts = {outcome: tally[outcome] for outcome in get_args(Outcome)}
    data = {
        "type": kind,
        "dry_run": dry_run,
        "sheet": table.sheet,
        "columns": table.headings,
        "ignored_columns": [masked(heading) for heading in table.ignored_headings],
        "counts": counts,
        "error": stopped_by and {"code": stopped_by.code, "message": stopped_by.message},
        "rows": [_shown(entry) for entry in entries],
    }
    lines = _lines(table, entries, counts, dry_run, stopped_by)
    return Report(data, lines, ok=not tally["refused"] and not stopped_by)


def _with_progress(rows: Iterator[Row]) -> Iterator[Row]:
    with progress("Checking rows") as advance:
        for row in rows:
            yield row
            advance(1)


def _shown(entry: Entry) -> dict[str, object]:
    return {
        "row": entry.row,
        "id": masked(entry.id) or None,
        "name": masked(entry.name) or None,
        "bank_last4": entry.bank_last4 or None,
        "outcome": entry.outcome,
        "reason": entry.reason or None,
        "warning": entry.warning or None,
    }


def _lines(
    table: Table, entries: list[Entry], counts: dict[str, int], dry_run: bool, stopped_by: Failure | None
) -> Iterator[str]:
    if table.ignored_headings:
        yield f"Columns that were not read: {', '.join(map(masked, table.ignored_headings))}. --column can name one."
    for entry in entries:
        for label, text in ((entry.outcome, entry.reason), ("warning", entry.warning)):
            if text:
                yield f"Row {entry.row} ({masked(entry.id) or 'no id'}), {label}: {text}"
    sheet = f" in sheet {table.sheet}" if table.sheet else ""
    outcomes = ", ".join(f"{count:,} {outcome.replace('_', ' ')}" for outcome, count in counts.items() if count)
    yield f"{counted(len(entries), 'row')}{sheet}: {outcomes}.{' This dry run changed nothing.' if dry_run else ''}"
    if stopped_by:
        yield f"Stopped early: {stopped_by.message}. It is safe to import the same file again."
