"""What commands print. Results go to standard output, and everything else to standard error."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

# Control characters, and those that reorder a line. Joiners stay, since Indian scripts need them.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_AMOUNT = re.compile(r"-?₹[\d,.]+")


def plain(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _NOT_TEXT.sub(lambda match: ascii(match[0])[1:-1], text)


def tell(message: str) -> None:
    click.echo(plain(message), err=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str = "") -> Iterator[str]:
    """Aligned columns that are never wrapped or cut, so that an id can be copied. Amounts align to the right."""
    body = [["-" if cell is None or cell == "" else plain(str(cell)) for cell in row] for row in rows]
    if not body:
        yield from [empty] if empty else []
        return
    lines = [list(headings), *body] if headings else body
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    amounts = [_holds_amounts(column) for column in zip(*body, strict=True)]
    for line in lines:
        cells = zip(line, widths, amounts, strict=True)
        yield "  ".join(cell.rjust(width) if right else cell.ljust(width) for cell, width, right in cells).rstrip()


def _holds_amounts(column: Sequence[str]) -> bool:
    filled = [cell for cell in column if cell != "-"]
    return bool(filled) and all(map(_AMOUNT.fullmatch, filled))


@contextmanager
def progress(doing: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount of work done. The bar shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(plain(doing), total=total)
        yield lambda done: bar.advance(task, done)
