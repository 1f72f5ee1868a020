"""Restaurants and drivers, and their linked accounts."""

from typing import TYPE_CHECKING, Any

import click

from splitroute_cli.reporting import Report, command
from splitroute_cli.tables.options import table_options

if TYPE_CHECKING:
    from splitroute_schemas.events import PayeeKind

_KINDS = {"restaurants": "restaurant", "drivers": "driver", "delivery-men": "driver"}


class _Kind(click.Choice[str]):
    def __init__(self) -> None:
        super().__init__(list(_KINDS), case_sensitive=False)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return value if value in _KINDS.values() else _KINDS[super().convert(value, param, ctx)]


@command("payees import kitchens.xlsx --type restaurants --dry-run", name="import")
@table_options
@click.option("--type", "kind", type=_Kind(), required=True, help="Who is in the file.")
@click.option("--dry-run", is_flag=True, help="Only check the file. This needs no API.")
@click.option("--concurrency", "at_once", type=click.IntRange(1, 64), default=8, help="Rows put at once.  [default: 8]")
def import_(kind: "PayeeKind", **options: Any) -> Report:
    """Create or update payees from a CSV or XLSX file. Safe to repeat.

    Good rows go ahead, and each bad one is named with its reason, which makes the exit code 1.
    The columns are id, name, email, phone, PAN, street, city, state, PIN code, account number, IFSC and beneficiary
    name. In a workbook, account numbers must be stored as text. A file may have 200,000 rows and 64 MiB.
    """
    from splitroute_cli.payee_import.run import import_payees

    return import_payees(kind, **options)


COMMANDS = (click.Group("payees", [import_], help="Restaurants and drivers."),)
