"""A file's rows, by the names of their columns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from splitroute_common.tables.grid import Grid, Source, UnreadableTable, opened
from splitroute_common.tables.header import Column, Header, HeaderFinder
from splitroute_common.tables.text import text_grids

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_NOTHING = frozenset(("", "-", "--", "\u2013", "\u2014", "n/a", "na", "nil", "null", "none", "nan", "\\n"))
_FORMULA_ERRORS = frozenset(("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"))


class Limits(NamedTuple):
    file_bytes: int = 64 * 2**20
    unpacked_bytes: int = 256 * 2**20
    rows: int = 200_000


LIMITS = Limits()


class Row(NamedTuple):
    """`cells` leaves out the empty ones. A workbook's may be a `NumberCell` or a `DateCell`.

    A row with a `problem` cannot be trusted. `unread` has what stands in other columns, with a heading or without.
    """

    number: int
    cells: dict[str, str]
    problem: str
    unread: list[str]


class Table(NamedTuple):
    sheet: str | None
    headings: dict[str, str]  # by column
    ignored_headings: list[str]
    rows: Iterator[Row]


@contextmanager
def read_table(
    source: Source,
    columns: Sequence[Column],
    *,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
    headings: Mapping[str, str] | None = None,
    limits: Limits | None = None,
) -> Iterator[Table]:
    """`UnreadableTable` can also come from `rows`, so read them all before acting on any."""
    finder, limits = HeaderFinder(columns, headings or {}), limits or LIMITS
    with ExitStack() as files:
        header = finder.find(_grids(source, encoding, sheet, limits, files))
        named = list(zip(header.names, header.cells, strict=True))
        yield Table(
            sheet=header.grid.sheet,
            headings={name: heading for name, heading in named if name},
            ignored_headings=[heading for name, heading in named if heading and not name],
            rows=_rows(header, limits.rows),
        )


def _grids(source: Source, encoding: str, sheet: str | None, limits: Limits, files: ExitStack) -> list[Grid]:
    if isinstance(source, Path) and not source.is_file():
        raise UnreadableTable(f"{source} is not an ordinary file: save it as one")
    if not (size := source.stat().st_size if isinstance(source, Path) else len(source)):
        raise UnreadableTable("the file is empty")
    if size > limits.file_bytes:
        raise UnreadableTable(f"the file is over {limits.file_bytes // 2**20} MiB: split it")
    with opened(source) as file:
        signature = file.read(len(_ZIP))
    if signature == _OLD_OFFICE:
        raise UnreadableTable("the file is an old XLS workbook, or has a password: save it as XLSX with none")
    if signature == _ZIP:
        from splitroute_common.tables.workbook import workbook_grids

        return workbook_grids(source, sheet, limits.unpacked_bytes, files)
    if sheet is not None:
        raise UnreadableTable("the file is not a workbook, so leave out --sheet")
    return text_grids(source, encoding, files)


def _rows(header: Header, rows_max: int) -> Iterator[Row]:
    places = [(place, name) for place, name in enumerate(header.names) if name]
    read_places = {place for place, _ in places}
    is_text, count = header.grid.sheet is None, 0
    width = max(place for place, heading in enumerate(header.cells, 1) if heading)
    for number, cells, problem in header.grid.lines:
        if not any(cells) or cells == header.cells:
            continue
        if (count := count + 1) > rows_max:
            raise UnreadableTable(f"the file has over {rows_max:,} rows: split it")
        named = {name: cells[at] for at, name in places if at < len(cells) and cells[at].lower() not in _NOTHING}
        if is_text and any(cells[width:]):
            problem = problem or "it has more cells than the header: put quotes around a cell that holds the separator"
        if not _FORMULA_ERRORS.isdisjoint(named.values()):
            name = next(name for name, cell in named.items() if cell in _FORMULA_ERRORS)
            problem = problem or f"{name} holds a formula's error, {named[name]}"
        yield Row(number, named, problem, [cell for at, cell in enumerate(cells) if cell and at not in read_places])
