"""What payees are owed or owe, and putting it right."""

from typing import Any

import click

from splitroute_cli.options import (
    KIND,
    Rupees,
    dry_run_option,
    one_of,
    payee_argument,
    payee_path,
    reason_option,
)
from splitroute_cli.output import counted, table
from splitroute_cli.reporting import Report, command, limit_option, listing
from splitroute_cli.table_options import table_options
from splitroute_common.rupees import rupees


@command("balances list --only owing --type driver", name="list")
@click.option("--type", "kind", type=KIND)
@click.option("--only", type=one_of("owed", "owing", "settled"), help="Those whom we owe, who owe us, or neither.")
@limit_option
def list_(kind: str | None, only: str | None, limit: int) -> Report:
    """List balances. A positive one is in the payee's favour."""
    from splitroute_cli import batches
    from splitroute_cli.api import Api

    with Api() as api:
        found, more = batches.first(api, "/balances", "balances", limit, kind=kind, only=only)
    amounts = ("balance_paise", "cash_held_paise", "in_transit_paise")
    rows = (
        (b["payee"], b["name"], *(rupees(b[name]) for name in amounts), "yes" if b["frozen"] else "") for b in found
    )
    return listing(
        "balances", found, more, table(("Payee", "Name", "Balance", "Cash held", "Being paid", "Frozen"), rows)
    )


@command("balances show drivers/7")
@payee_argument
def show(payee: str) -> Report:
    """Show a balance, what can be paid now, and the latest payouts."""
    return _balance("GET", payee, "balance")


@command('balances freeze restaurants/42 --reason "Suspected fraud"')
@payee_argument
@reason_option
def freeze(payee: str, reason: str) -> Report:
    """Release and pay out nothing to a payee, which goes on earning."""
    return _balance("POST", payee, "freeze", {"reason": reason})


@command('balances unfreeze restaurants/42 --reason "Cleared"')
@payee_argument
@reason_option
def unfreeze(payee: str, reason: str) -> Report:
    """Let a payee's money move again."""
    return _balance("POST", payee, "unfreeze", {"reason": reason})


def _balance(method: str, payee: str, ending: str, body: object = None) -> Report:
    from splitroute_cli.api import Api
    from splitroute_cli.finance import views

    with Api() as api:
        shown = api.call(method, f"{payee_path(payee)}/{ending}", body)
    return Report(shown, views.balance(shown))


@command(
    'adjust drivers/7 --amount 2,500 --cash-deposit --reason "Receipt 881"',
    'adjust restaurants/42 --amount -150 --reason "Packaging supplied"',
)
@payee_argument
@click.option("--amount", "amount_paise", type=Rupees(), required=True, help="Negative if it is against the payee.")
@click.option("--cash-deposit", is_flag=True, help="The payee has paid in cash that it held.")
@reason_option
def adjust(payee: str, cash_deposit: bool, **body: Any) -> Report:
    """Ask for a balance to be changed by hand. A second person approves it."""
    from splitroute_cli.api import Api
    from splitroute_cli.finance import views

    with Api() as api:
        kind = "cash_deposit" if cash_deposit else "adjustment"
        approval = api.post(f"{payee_path(payee)}/adjustments", body | {"kind": kind})
    return Report(approval, views.asked(approval))


@command("opening-balances import balances.xlsx --dry-run", name="import")
@table_options
@click.option("--type", "kind", type=KIND, help="Who is in the file, if it has no column that says.")
@click.option("--reason", default="Opening balance", show_default=True)
@dry_run_option
def import_(kind: str | None, reason: str, dry_run: bool, **file: Any) -> Report:
    """Ask for a CSV or XLSX file of opening balances to be booked. A second person approves it.

    The columns are id, type and amount: in rupees, and negative if the payee owes it. While any row is bad, nothing
    is asked for. A file may have 50,000 rows.
    """
    from splitroute_cli.api import Api
    from splitroute_cli.finance import views
    from splitroute_common.tables.money_rows import balance_columns, read_rows

    rows, unread = read_rows(balance_columns(kind), **file)
    body = {"rows": [{"kind": kind or ""} | row for row in rows], "reason": reason}
    with Api() as api:
        checked = api.post("/opening-balances", body, dry_run=True)
        checked["problems"] = problems = sorted(checked["problems"] + unread, key=lambda problem: problem["row"])
        if not (dry_run or problems) and checked["line_count"]:
            approval = api.post("/opening-balances", body)
            return Report(approval, views.asked(approval))
    sums = f"we owe {rupees(checked['owed_paise'])}, and are owed {rupees(checked['owing_paise'])}"
    rest = f"{checked['skipped_count']:,} zero or booked already, {len(problems):,} bad"
    ending = f"{counted(checked['line_count'], 'balance')} to book: {sums}. {rest}. Nothing was asked for."
    return Report(checked, [*views.problems(problems), ending], ok=not problems)


@command("opening-balances show open_0123456789abcdef", name="show")
@click.argument("run_id", metavar="ID")
@click.option("--status", type=one_of("planned", "booked", "refused"))
@limit_option
def show_import(run_id: str, status: str | None, limit: int) -> Report:
    """Show an import's lines, before or after its approval."""
    from splitroute_cli.commands.payouts import report_run

    return report_run("opening-balances", run_id, limit, status)


COMMANDS = (
    click.Group("balances", [list_, show, freeze, unfreeze], help="See what payees are owed, and freeze it."),
    click.Group("opening-balances", [import_, show_import], help="Bring in balances from before splitroute."),
    adjust,
)
