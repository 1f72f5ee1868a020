"""Finds the row that names the columns, however they are spelt."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from splitroute_common.tables.grid import Grid, UnreadableTable

ROWS_ABOVE_MAX = 50

_REMARK = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_NOT_A_WORD = re.compile(r"[\W_]+")
_NUMBER = re.compile(r"(?:number|num)$")


class Column(NamedTuple):
    """`spellings` are other headings that mean it, with commas between them."""

    name: str
    spellings: str = ""
    required: bool = False


class Header(NamedTuple):
    grid: Grid
    cells: list[str]
    names: list[str | None]  # the column at each place


class HeaderFinder:
    def __init__(self, columns: Sequence[Column], chosen: Mapping[str, str]) -> None:
        """`chosen` gives the heading of a column, where the user has named it."""
        if unknown := chosen.keys() - {column.name for column in columns}:
            raise UnreadableTable(f"--column takes {', '.join(column.name for column in columns)}; not {min(unknown)}")
        self._required = [column.name for column in columns if column.required or column.name in chosen]
        self._name_by_key = {
            _key(spelling): column.name
            for column in columns
            if column.name not in chosen
            for spelling in (column.name, *column.spellings.split(","))
        } | {_key(heading): name for name, heading in chosen.items()}
        self._name_by_key.pop("", None)

    def find(self, grids: Sequence[Grid]) -> Header:
        """Leaves the header's grid at the line below it."""
        nearest: list[Header] = []
        for grid in grids:
            nearest.append(self._nearest(grid))
            if grid.sheet is None and not self._missing(nearest[-1]):
                break
        found = [header for header in nearest if not self._missing(header)]
        if len(found) > 1:
            sheets = ", ".join(str(header.grid.sheet) for header in found)
            raise UnreadableTable(f"several sheets could be meant ({sheets}): choose one with --sheet")
        if not found:
            missing = min(map(self._missing, nearest), key=len, default=self._required)
            raise UnreadableTable(
                f"no header in the first {ROWS_ABOVE_MAX} rows has a column for {' and '.join(missing)}: "
                f"add one, or name its heading with --column '{missing[0]}=HEADING'"
            )
        _check_unambiguous(found[0])
        return found[0]

    def _nearest(self, grid: Grid) -> Header:
        best = Header(grid, [], [])
        for line in islice(grid.lines, ROWS_ABOVE_MAX):
            header = Header(grid, line.cells, [self._name(cell) for cell in line.cells])
            best = min(best, header, key=lambda candidate: len(self._missing(candidate)))
            if not self._missing(best):
                break
        return best

    def _name(self, heading: str) -> str | None:
        return self._name_by_key.get(_key(heading)) or self._name_by_key.get(_key(_REMARK.sub("", heading)))

    def _missing(self, header: Header) -> list[str]:
        return [name for name in self._required if name not in header.names]


def chosen_headings(typed: Iterable[str]) -> dict[str, str]:
    """Headings by column, from pairs that are typed as FIELD=HEADING."""
    pairs = [pair.partition("=") for pair in typed]
    if not all(name.strip() and heading.strip() for name, _, heading in pairs):
        raise ValueError("write it as FIELD=HEADING")
    return {name.strip().lower(): heading for name, _, heading in pairs}


def _check_unambiguous(header: Header) -> None:
    for name in filter(None, header.names):
        headings = [cell for cell, meant in zip(header.cells, header.names, strict=True) if meant == name]
        if len(headings) > 1:
            raise UnreadableTable(
                f"the columns {' and '.join(map(repr, headings))} could each be {name}: "
                f"rename one, or choose with --column '{name}={headings[0]}'"
            )


def _key(heading: str) -> str:
    return _NUMBER.sub("no", _NOT_A_WORD.sub("", unicodedata.normalize("NFKC", heading).casefold()))
