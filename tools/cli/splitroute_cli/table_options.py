"""The argument and options of a command that reads a table. They are named as `read_table` takes them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def table_options(function: F) -> F:
    for add in (
        click.option(
            "--column",
            "headings",
            multiple=True,
            metavar="FIELD=HEADING",
            callback=_headings,
            help="Which column holds a field, if its heading is unusual. May be repeated.",
        ),
        click.option("--sheet", help="Which sheet of a workbook to read, if several could be meant."),
        click.option("--encoding", default="utf-8-sig", help="Of a CSV file.  [default: UTF-8]"),
        click.argument("source", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path)),
    ):
        function = add(function)
    return function


def _headings(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    from splitroute_common.tables.header import chosen_headings

    try:
        return chosen_headings(given)
    except ValueError as complaint:
        raise click.BadParameter(str(complaint)) from None
