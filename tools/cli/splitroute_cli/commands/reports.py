"""Downloading reports, and closing the books."""

from pathlib import Path
from typing import Any

import click

from splitroute_cli.options import PayeeKey, payee_path
from splitroute_cli.output import table
from splitroute_cli.reporting import Report, command

_FORMATS = ("csv", "xlsx")
_REPORTS = {
    "journal": "every posting. A .beancount file is for Beancount",
    "trial-balance": "each account's balance at the end of a day",
    "balances": "the trial balance by account and party",
    "margins": "what the platform made or lost on each order",
    "tax-summary": "GST and TDS by month",
    "tds": "TDS by PAN. It holds whole PANs, so it is for finance, and is audited",
    "commission-invoices": "commission and its GST by restaurant and month",
    "fee-invoices": "fees and their GST by order",
}


def _saving(name: str, about: str, *arguments: click.Argument) -> click.Command:
    formats = (*_FORMATS, "beancount") if name == "journal" else _FORMATS
    payee = " restaurants/r1" if arguments else ""

    @command(f"reports {name}{payee} --from 2030-03-01 --to 2030-03-31 march.xlsx", name=name)
    @click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
    @click.option("--from", "first", metavar="DAY", help="The first day, in IST. Without it, from the start.")
    @click.option("--to", "last", metavar="DAY", help="The last day, in IST. Without it, today.")
    @click.option("--force", is_flag=True, help="Replace the file if it exists.")
    def save(file: Path, first: str | None, last: str | None, force: bool, payee: str | None = None) -> Report:
        from splitroute_cli.api import Api
        from splitroute_cli.downloads import download

        if (format := file.suffix.lower().removeprefix(".")) not in formats:
            raise click.UsageError(f"The file's name must end in {' or '.join(f'.{each}' for each in formats)}.")
        if file.exists() and not force:
            raise click.UsageError("The file exists: --force replaces it.")
        path = f"/reports/{name}" if payee is None else f"{payee_path(payee)}/statement"
        with Api() as api:
            headers = download(api, path, {"from": first, "to": last, "format": format}, file)
        closed = headers.get("Splitroute-Closed-Through") or None
        state = f"The books are closed through {closed}." if closed else "No day is closed yet."
        return Report({"file": str(file), "closed_through": closed}, [f"Saved {file}. {state}"])

    save.help = f"Save {about}."
    save.params[:0] = arguments
    return save


@command("periods list", name="list")
def every() -> Report:
    """Show through which day the books are closed."""
    from splitroute_cli.api import Api

    with Api() as api:
        periods = api.get("/periods")
    return Report(periods, _table(periods["periods"]))


@command("periods close 2030-03-31")
@click.argument("through")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def close(through: str, yes: bool) -> Report:
    """Close the books through a day, for good. Later news of those days is posted to the first open one."""
    from splitroute_cli.api import Api

    with Api() as api:
        if not yes:
            click.confirm(f"Close the books through {through}? They cannot be reopened", abort=True, err=True)
        closed = api.post("/periods/close", {"through": through})
    return Report(closed, _table([closed]))


def _table(periods: list[dict[str, Any]]) -> list[str]:
    from splitroute_common.rupees import rupees
    from splitroute_common.shown_times import when

    rows = ((p["through"], p["closed_by"], when(p["closed_at"]), rupees(p["debit_paise"])) for p in periods)
    return list(table(("Closed through", "By", "On", "Debits to that day"), rows, empty="No day is closed yet."))


_SAVING = [
    _saving("statement", "a payee's statement", click.Argument(["payee"], type=PayeeKey())),
    *(_saving(name, about) for name, about in _REPORTS.items()),
]
COMMANDS = (
    click.Group("reports", _SAVING, help="Save statements, the journal, margins and tax reports."),
    click.Group("periods", [every, close], help="Close the books."),
)
