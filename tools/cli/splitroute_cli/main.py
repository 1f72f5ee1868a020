"""The `splitroute` command."""

import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from splitroute_cli import commands

# httpx imports its own command line, with Rich and Pygments, unless that fails. It is most of httpx's import time.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise  # as after any `--help`, which must not wait for the imports below
        except Exception as error:
            from splitroute_common.settings import CannotStart
            from splitroute_stack.errors import StackError

            if isinstance(error, CannotStart | StackError):
                raise click.ClickException(str(error)) from error
            raise


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="splitroute")
def main() -> None:
    """Split, hold, release and refund a marketplace's payments on Razorpay Route."""


for _module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
    for _command in import_module(_module.name).COMMANDS:
        main.add_command(_command)
