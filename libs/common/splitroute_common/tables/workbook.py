"""XLSX, read a row at a time."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, time, timedelta
from typing import Any

import openpyxl

from splitroute_common.tables.grid import DateCell, Grid, Line, NumberCell, Source, UnreadableTable, opened

_SHEET_ROWS_MAX = 2**20
_EXACT_BELOW = 10**15


def workbook_grids(source: Source, sheet: str | None, unpacked_bytes_max: int, files: ExitStack) -> list[Grid]:
    """The sheet of that name, or else every one that is not hidden."""
    # openpyxl warns about styles, and some of its warnings quote cells.
    files.enter_context(warnings.catch_warnings(action="ignore", category=UserWarning))
    with _reading():
        file = files.enter_context(opened(source))  # given a name, openpyxl would judge by its ending
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > unpacked_bytes_max:
                raise UnreadableTable(f"the workbook unpacks to over {unpacked_bytes_max // 2**20} MiB: split it")
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
    if sheet is None:
        chosen = [each for each in sheets if each.sheet_state == "visible"]
    elif not (chosen := [each for each in sheets if each.title.strip().casefold() == sheet.strip().casefold()]):
        raise UnreadableTable(f"there is no sheet {sheet}, only {', '.join(each.title for each in sheets)}")
    return [Grid(each.title, _lines(each, unpacked_bytes_max)) for each in chosen]


def _lines(sheet: Any, cells_max: int) -> Iterator[Line]:
    """The gap before a far-off cell takes no room in the file, and yet is read as empty cells."""
    cells_read = 0
    sheet.reset_dimensions()  # some programs state too few rows, and the rest would go unread
    with _reading():
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > _SHEET_ROWS_MAX:
                raise UnreadableTable("the workbook is damaged: it has more rows than a sheet can")
            if (cells_read := cells_read + len(cells)) > cells_max:
                raise UnreadableTable("the sheet has cells far to the right of its table: delete those columns")
            yield Line(number, [_text(cell) for cell in cells])


def _text(cell: Any) -> str:
    match value := cell.value:
        case str():
            return value.strip()
        case None:
            return ""
        case bool():
            return str(value).lower()
        case date() | time() | timedelta():
            return DateCell(value)
    if abs(value) >= _EXACT_BELOW:
        return NumberCell(f"{value:.14E}")
    if value != int(value):
        return NumberCell(f"{value:.15g}")
    padding = cell.number_format or ""
    return NumberCell(str(int(value)).zfill(0 if padding.strip("0") else len(padding)))


@contextmanager
def _reading() -> Iterator[None]:
    """openpyxl has no error of its own for a damaged file, and those that escape from it can quote a cell."""
    try:
        yield
    except UnreadableTable:
        raise
    except Exception as error:
        message = f"the file is not an XLSX workbook, or is damaged ({type(error).__name__}): save it as XLSX or CSV"
        raise UnreadableTable(message) from None
