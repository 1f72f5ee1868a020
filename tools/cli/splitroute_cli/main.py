"""The `splitroute` command."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from splitroute_cli import commands


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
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
