"""Turns a batch of rows into the text of their cells."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from splitroute_api.reports.report import Kind, Rows

_REMEMBERED_PER_COLUMN = 2048


def in_rupees(paise: int) -> str:
    whole, fraction = divmod(abs(paise), 100)
    return f"{'-' if paise < 0 else ''}{whole}.{fraction:02}"


class Cells:
    """Works a column at a time, and remembers recent values. Most repeat, so most cells run no Python at all."""

    def __init__(self, kinds: Iterable[Kind], writers: Mapping[Kind, Callable[[Any], str]], blank: str) -> None:
        def remembering(write: Callable[[Any], str]) -> Callable[[Any], str]:
            return lru_cache(_REMEMBERED_PER_COLUMN)(lambda value: blank if value in (None, "") else write(value))

        self._writers = [remembering(writers[kind]) for kind in kinds]

    def of(self, rows: Rows) -> Iterator[tuple[str, ...]]:
        return zip(*map(map, self._writers, zip(*rows, strict=True)), strict=True)
