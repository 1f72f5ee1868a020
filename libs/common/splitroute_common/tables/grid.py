"""What both kinds of file are first read into."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

# A file on disk, or the content of one that was uploaded.
Source = Path | bytes


class NumberCell(str):
    """A workbook's number, as text. Leading zeros, and digits past the 15th, were lost when it was typed."""

    __slots__ = ()


class DateCell(str):
    """A workbook's date or time, in ISO 8601."""

    __slots__ = ()


class Line(NamedTuple):
    """`number` counts from 1, as a spreadsheet shows it."""

    number: int
    cells: list[str]
    problem: str = ""


class Grid(NamedTuple):
    """One way to read a file: a sheet of a workbook, or text under one separator."""

    sheet: str | None
    lines: Iterator[Line]


class UnreadableTable(Exception):
    """The message is for whoever gave the file. It may name the options --column, --sheet and --encoding."""


def opened(source: Source) -> BinaryIO:
    return source.open("rb") if isinstance(source, Path) else io.BytesIO(source)
