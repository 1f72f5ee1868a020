"""CSV and its kin."""

import csv
import io
import re
from collections.abc import Generator
from contextlib import ExitStack, closing

from splitroute_common.tables.grid import Grid, Line, Source, UnreadableTable, opened

_SEPARATORS = ",;\t|"
# ="007" and '007 are how people keep a spreadsheet from reading a number.
_KEPT_AS_TEXT = re.compile(r"""="([^"]*)"|'([+\d].*)""")


def text_grids(source: Source, encoding: str, files: ExitStack) -> list[Grid]:
    return [Grid(None, files.enter_context(closing(_lines(source, encoding, mark)))) for mark in _SEPARATORS]


def _lines(source: Source, encoding: str, separator: str) -> Generator[Line, None, None]:
    number = lines_read = 0
    try:
        with opened(source) as content, io.TextIOWrapper(content, encoding, newline="") as file:
            reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
            for number, cells in enumerate(reader, 1):
                problem = ""
                if reader.line_num > lines_read + 1 and _swallowed_rows(cells, separator):
                    problem = f"a quote is not closed, so lines {lines_read + 1} to {reader.line_num} became one row"
                lines_read = reader.line_num
                yield Line(number, [_unwrapped(cell.strip()) for cell in cells], problem)
    except UnicodeError:
        raise UnreadableTable(
            f"the file is not {encoding.removesuffix('-sig')} text: save it as CSV UTF-8 or XLSX, "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except LookupError:
        raise UnreadableTable(f"{encoding} is not a text encoding: try utf-8, utf-16 or cp1252") from None
    except csv.Error as error:
        raise UnreadableTable(
            f"row {number + 1} cannot be read, and may have a quote that is not closed: {error}"
        ) from None


def _swallowed_rows(cells: list[str], separator: str) -> bool:
    """An address may run over several lines, but none of them holds as many separators as a row."""
    later_lines = (line for cell in cells for line in cell.splitlines()[1:])
    return any(line.count(separator) >= max(len(cells) - 1, 1) for line in later_lines) or any(
        "\n" in cell and cell.count(separator) >= max(len(cells), 8) for cell in cells
    )


def _unwrapped(cell: str) -> str:
    if cell.startswith(("=", "'")) and (kept := _KEPT_AS_TEXT.fullmatch(cell)):
        return kept[1] or kept[2] or ""
    return cell
