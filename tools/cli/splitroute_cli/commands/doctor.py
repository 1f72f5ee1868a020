"""Checks of an installation, and of Razorpay."""

import re

import click

from splitroute_cli.reporting import Report, command
from splitroute_cli.services import SERVICES


def _account_id(_context: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    if typed is not None and not re.fullmatch("acc_[A-Za-z0-9]+", typed := typed.strip()):
        raise click.BadParameter("a linked account's id is acc_ followed by letters and digits")
    return typed


@command("doctor", "doctor --gateway --restaurant-account acc_Example0000001 --driver-account acc_Example0000002")
@click.option(
    "--service",
    "services",
    type=click.Choice(list(SERVICES), case_sensitive=False),
    multiple=True,
    help="Check only what this service needs. May be repeated.",
)
@click.option(
    "--timeout", "timeout_s", type=click.FloatRange(0.1, 600), default=10, help="Seconds to wait for a server."
)
@click.option("--gateway", is_flag=True, help="Try our assumptions about Razorpay on one order, in test mode.")
@click.option("--restaurant-account", metavar="ID", callback=_account_id, help="With --gateway: a linked account.")
@click.option("--driver-account", metavar="ID", callback=_account_id, help="With --gateway: another.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="With --gateway: for the page.  [default: any]")
@click.option(
    "--wait", type=click.FloatRange(0, 600), default=15, help="With --gateway: minutes to pay.  [default: 15]"
)
def doctor(
    services: tuple[str, ...],
    timeout_s: float,
    gateway: bool,
    restaurant_account: str | None,
    driver_account: str | None,
    port: int,
    wait: float,
) -> Report:
    """Check the settings, the brokers, the database and Razorpay's credentials.

    Run it in the services' environment. It changes nothing, and exits with 1 if a check fails.

    With --gateway it instead makes an order of ₹100 for you to pay in Checkout, tries transfers and refunds on it,
    undoes them, and reports which assumptions held. It refuses live keys.
    """
    import asyncio

    if not gateway:
        if restaurant_account or driver_account:
            raise click.UsageError("The accounts are only for --gateway.")
        from splitroute_cli.doctor.run import examine

        return asyncio.run(examine(services or list(SERVICES), timeout_s))

    if not restaurant_account or not driver_account or restaurant_account == driver_account:
        raise click.UsageError("--gateway needs two different linked accounts: --restaurant-account, --driver-account.")
    from splitroute_cli.trial.run import try_gateway

    return asyncio.run(try_gateway(restaurant_account, driver_account, port, wait * 60))


COMMANDS = (doctor,)
