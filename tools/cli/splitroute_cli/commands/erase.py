"""Erasing a person's data."""

import sys

import click

from splitroute_cli.output import counted, plain
from splitroute_cli.reporting import Report, command


@command("erase customer 7", "erase driver d12 --yes")
@click.argument("kind", type=click.Choice(["customer", "restaurant", "driver"], case_sensitive=False))
@click.argument("person_id", metavar="ID")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def erase(kind: str, person_id: str, yes: bool) -> Report:
    """Erase a customer's or payee's personal data for good.

    The books do not change. A payee must have no open order and no balance, and is closed.
    """
    from splitroute_cli.api import Api, segment

    with Api() as api:
        if not yes:
            if not sys.stdin.isatty():
                raise click.UsageError("This cannot be undone, so without a terminal it needs --yes.")
            click.confirm(plain(f"Erase {kind} {person_id} at {api.url} for good?"), abort=True, err=True)
        erased = api.post(f"/admin/{kind}s/{segment(person_id)}/erase")
    return Report(erased, [f"Erased {counted(erased['erased_records'], 'record')} of {kind} {person_id}."])


COMMANDS = (erase,)
