"""Restaurants and drivers, and their linked accounts."""

from typing import TYPE_CHECKING, Any

import click

from splitroute_cli.options import KIND
from splitroute_cli.reporting import Report, command, limit_option, listing
from splitroute_cli.table_options import table_options

if TYPE_CHECKING:
    from splitroute_schemas.events import PayeeKind


@command("payees import kitchens.xlsx --type restaurants --dry-run", name="import")
@table_options
@click.option("--type", "kind", type=KIND, required=True, help="Who is in the file.")
@click.option("--dry-run", is_flag=True, help="Only check the file. This needs no API.")
@click.option("--concurrency", "at_once", type=click.IntRange(1, 64), default=32, help="Rows at once.  [default: 32]")
def import_(kind: "PayeeKind", **options: Any) -> Report:
    """Create or update payees from a CSV or XLSX file. Safe to repeat.

    Good rows go ahead, and each bad one is named with its reason, which makes the exit code 1.
    The columns are id, name, email, phone, PAN, street, city, state, PIN code, account number, IFSC and beneficiary
    name. In a workbook, account numbers must be stored as text. A file may have 200,000 rows and 64 MiB.
    """
    from splitroute_cli.payee_import.run import import_payees

    return import_payees(kind, **options)


@command("payees list --type drivers --status action_required", name="list")
@click.option("--type", "kind", type=KIND)
@click.option("--status", help="unlinked, pending, active, action_required or rejected.")
@limit_option
def list_(kind: str | None, status: str | None, limit: int) -> Report:
    """List payees, and how their linked accounts stand."""
    from splitroute_cli import batches, views
    from splitroute_cli.api import Api

    with Api() as api:
        payees, more = batches.first(api, "/operations/payees", "payees", limit, kind=kind, status=status)
    return listing("payees", payees, more, views.payee_list(payees))


@command("route-sync --dry-run", "route-sync --type=delivery-men --queue")
@click.option("--type", "kind", type=KIND, help="Only these.")
@click.option("--dry-run", is_flag=True, help="Report each payee's readiness, and change nothing.")
@click.option("--queue", is_flag=True, help="Start the work, and do not wait for it.")
@click.option("--wait", "wait_s", type=click.IntRange(0, 86_400), default=120, show_default=True, help="In seconds.")
def route_sync(kind: str | None, **options: Any) -> Report:
    """Open the linked account of every approved payee without one.

    It waits for Razorpay's verdicts, and exits with 1 if an account is refused or cannot be opened in time.
    """
    from splitroute_cli.api import Api
    from splitroute_cli.route_sync import route_sync

    with Api() as api:
        return route_sync(api, kind, **options)


COMMANDS = (click.Group("payees", [import_, list_], help="Import and list restaurants and drivers."), route_sync)
