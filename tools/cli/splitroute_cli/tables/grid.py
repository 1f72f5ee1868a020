"""What both kinds of file are first read into."""

from collections.abc import Iterator
from typing import NamedTuple

from splitroute_cli.reporting import Failure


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


class UnreadableTable(Failure):
    def __init__(self, message: str) -> None:
        super().__init__("UNREADABLE_FILE", message)
