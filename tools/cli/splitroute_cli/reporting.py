"""Gives a command `--json`, an example in its help, and an exit code that follows from its result."""

import json
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, NamedTuple

import click

from splitroute_cli.output import plain


class Report(NamedTuple):
    """`data` is printed for `--json`, or else `lines`, which may be a generator. Unless `ok`, the exit code is 1."""

    data: object
    lines: Iterable[str]
    ok: bool = True


class Failure(click.ClickException):
    """Ends a command with exit code 1. `code` is for scripts, and `message` says what to do."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(plain(message))
        self.code = code


def help_examples(*examples: str) -> str:
    """A command's epilog. An example leaves out the word `splitroute`."""
    return "\b\nExample:\n" + "\n".join(f"  splitroute {example}" for example in examples)


class ReportingCommand(click.Command):
    def __init__(self, name: str, *, examples: tuple[str, ...], **options: Any) -> None:
        super().__init__(name, epilog=help_examples(*examples), **options)
        self.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."))

    def invoke(self, ctx: click.Context) -> None:
        as_json = ctx.params.pop("as_json")
        try:
            report: Report = super().invoke(ctx)
        except Exception as error:
            failure = as_failure(error)
            if failure is None:
                raise
            if as_json:
                _print_json({"error": {"code": failure.code, "message": failure.message}})
            raise failure from None
        if as_json:
            _print_json(report.data)
        else:
            for line in report.lines:
                click.echo(plain(line))
        ctx.exit(0 if report.ok else 1)


def command(*examples: str, name: str | None = None) -> Callable[[Callable[..., Report]], click.Command]:
    """As `click.command`, for a function that returns a `Report`."""
    return click.command(name, cls=ReportingCommand, examples=examples)


limit_option = click.option("--limit", type=click.IntRange(1, 100_000), default=100, show_default=True)


def listing(name: str, entries: list[Any], more: bool, lines: Iterable[str]) -> Report:
    ending = [f"These are the first {len(entries):,}: --limit shows more."] if more else []
    return Report({name: entries, "more": more}, chain(lines, ending) if entries else [f"No {name}."])


def as_failure(error: Exception) -> Failure | None:
    """None if it is not for the user to put right."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, click.ClickException | click.exceptions.Exit | click.Abort):
        return None

    from splitroute_common.settings import CannotStart
    from splitroute_common.tables.grid import UnreadableTable

    if isinstance(error, UnreadableTable):
        return Failure("UNREADABLE_FILE", str(error))
    return Failure("CANNOT_START", str(error)) if isinstance(error, CannotStart) else None


def _print_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))  # in ASCII, so with no character that a terminal obeys
