"""What Razorpay has paid into the platform's bank and each payee's."""

import click

from splitroute_cli.options import PayeeKey
from splitroute_cli.reporting import Report, command, limit_option, listing


@command("settlements list --payee drivers/7", "settlements list --utr N123456789012345", name="list")
@click.option("--payee", type=PayeeKey(), help="Those of this payee.  [default: the platform's own]")
@click.option("--utr", help="Any with this UTR, as on a bank statement.")
@limit_option
def list_(payee: str | None, utr: str | None, limit: int) -> Report:
    """List the settlements that reconciliation has seen, newest first."""
    from splitroute_cli import batches
    from splitroute_cli.api import Api
    from splitroute_cli.finance import views

    with Api() as api:
        found, more = batches.first(api, "/settlements", "settlements", limit, payee=payee, utr=utr)
    return listing("settlements", found, more, views.settlements(found))


@command("settlements show setl_Example0000001")
@click.argument("settlement_id", metavar="ID")
@limit_option
def show(settlement_id: str, limit: int) -> Report:
    """Show a settlement, and the order or payee of each amount in it."""
    from splitroute_cli import batches
    from splitroute_cli.api import Api, segment
    from splitroute_cli.finance import views

    path = f"/settlements/{segment(settlement_id)}"
    with Api() as api:
        shown = api.get(path, limit=1)
        shown["rows"], shown["more"] = batches.first(api, path, "rows", limit)
    del shown["next_cursor"]
    return Report(shown, views.settlement(shown))


COMMANDS = (click.Group("settlements", [list_, show], help="Follow money to the bank's UTR."),)
