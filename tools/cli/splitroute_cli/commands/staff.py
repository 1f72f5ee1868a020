"""Staff accounts, straight in the database: for the first admin, and for when every admin is locked out."""

import json
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from splitroute_api.access.rules import ROLES, Role
from splitroute_cli.reporting import help_examples

if TYPE_CHECKING:
    from splitroute_api.staff.command_line import CommandLine

T = TypeVar("T")

_JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(epilog=help_examples("staff --data .splitroute add owner --email owner@example.com --role admin"))
@click.option("--data", type=click.Path(path_type=Path), help="The data folder of a running `splitroute dev`.")
def staff(data: Path | None) -> None:
    """Add staff and make their tokens. Needs --data, or SPLITROUTE_DATABASE_URL and SPLITROUTE_ENCRYPTION_KEYS."""
    if data:
        from splitroute_cli.dev_settings import settings_of_running

        os.environ.update(settings_of_running(data))


@staff.command(epilog=help_examples("staff add owner --email owner@example.com --role admin"))
@click.argument("username")
@click.option("--email", required=True)
@click.option("--role", type=click.Choice(ROLES, case_sensitive=False), required=True)
@click.option("--no-password", is_flag=True, help="For someone who signs in only through OpenID Connect.")
@_JSON
def add(username: str, email: str, role: Role, no_password: bool, as_json: bool) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    password = None if no_password else _read_password()
    user = _run(lambda accounts: accounts.add(username, email, role, password))
    click.echo(json.dumps(user.shown()) if as_json else f"Added {user.username} as {user.role}.")


@staff.command(epilog=help_examples("staff password owner"))
@click.argument("username")
@_JSON
def password(username: str, as_json: bool) -> None:
    """Set a user's password, and end their sessions and tokens."""
    typed = _read_password()
    user = _run(lambda accounts: accounts.set_password(username, typed))
    click.echo(json.dumps({"username": user.username}) if as_json else f"Set the password of {user.username}.")


@staff.command(epilog=help_examples("staff token owner --days 7"))
@click.argument("username")
@click.option("--name", default="command line", show_default=True, help="What the token is for.")
@click.option("--days", type=int, default=30, show_default=True)
@_JSON
def token(username: str, name: str, days: int, as_json: bool) -> None:
    """Print a new personal token of a user. It is not shown again."""
    issued = _run(lambda accounts: accounts.make_token(username, name, days))
    shown = {"id": issued.id, "token": issued.token, "expires_at": issued.expires_at.isoformat()}
    click.echo(json.dumps(shown) if as_json else issued.token)


def _read_password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _run(action: Callable[["CommandLine"], Awaitable[T]]) -> T:
    import uvloop

    from splitroute_api.queries import DATABASE_FAILURES
    from splitroute_api.refusal import Refusal
    from splitroute_api.staff.command_line import command_line

    async def run() -> Any:
        async with command_line() as accounts:
            return await action(accounts)

    try:
        result: T = uvloop.run(run())
    except Refusal as refusal:
        raise click.ClickException(refusal.message) from None
    except DATABASE_FAILURES as error:
        raise click.ClickException(f"{error}. Check SPLITROUTE_DATABASE_URL, and run `splitroute migrate`") from None
    return result


COMMANDS = (staff,)
