"""Giving money back on an order, and what to do when a customer's bank takes it."""

import hashlib
import json
from pathlib import Path
from typing import Any

import click

from splitroute_cli.options import (
    BEARER,
    KIND,
    Rupees,
    dry_run_option,
    one_of,
    order_argument,
    order_path,
    reason_option,
)
from splitroute_cli.output import table
from splitroute_cli.reporting import Report, command, limit_option, listing
from splitroute_common.rupees import rupees

_AMOUNT = click.option("--amount", "amount_paise", type=Rupees(), required=True)
_KEY = click.option("--key", help="The idempotency key. By default it follows from the other options.")
_DISPUTE = click.argument("dispute_id", metavar="DISPUTE")


@command('order refund 1042 --amount 120.50 --borne-by pro_rata --reason "One dish was missing"')
@order_argument
@_AMOUNT
@click.option("--borne-by", type=BEARER, required=True)
@reason_option
@_KEY
@dry_run_option
def refund(order_id: str, key: str | None, dry_run: bool, **body: Any) -> Report:
    """Refund part of an order. Safe to repeat: to give the same again, change the reason."""
    return _give(order_id, "refunds", "partial_refunds", body, key, dry_run)


@command('order compensate 1042 --to driver --amount 30 --reason "The restaurant was shut"')
@order_argument
@click.option("--to", type=KIND, required=True)
@click.option("--driver", "driver_id", help="One who was replaced.  [default: the assigned driver]")
@_AMOUNT
@click.option("--borne-by", type=one_of("platform", "restaurant"), default="platform", show_default=True)
@reason_option
@_KEY
@dry_run_option
def compensate(order_id: str, key: str | None, dry_run: bool, **body: Any) -> Report:
    """Pay for a wasted trip or wasted food. Safe to repeat."""
    return _give(order_id, "compensations", "compensations", body, key, dry_run)


@command('order cancel 1042 --charge 50 --reason "The customer ordered by mistake"')
@order_argument
@click.option("--charge", "charge_paise", type=Rupees(), help="Kept out of the refund.  [default: nothing]")
@reason_option
@dry_run_option
def cancel(order_id: str, dry_run: bool, **body: Any) -> Report:
    """Cancel an order before pickup, and refund it less any charge. Safe to repeat."""
    from splitroute_cli.api import Api
    from splitroute_cli.finance import views

    with Api() as api:
        answer = api.post(f"{order_path(order_id)}/cancel", body | {"by": "admin"}, dry_run=dry_run)
    order = answer["order"] if dry_run else answer
    charge = f"a charge of {rupees(paise)}" if (paise := order["cancellation_charge_paise"]) else "no charge"
    if dry_run:
        return Report(answer, [f"Order {order['id']} would be canceled, with {charge}.", *views.foreseen(answer)])
    return Report(answer, [f"Order {order['id']} is canceled, with {charge}."])


def _give(order_id: str, action: str, list_name: str, body: dict[str, Any], key: str | None, dry_run: bool) -> Report:
    from splitroute_cli.api import Api
    from splitroute_cli.finance import views
    from splitroute_cli.views import bearers
    from splitroute_common.shown_times import when

    key = (key or "").strip() or hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()[:16]
    if not (key.isascii() and key.isprintable()):
        raise click.BadParameter("must be plain letters, digits and punctuation", param_hint="--key")
    with Api(idempotency_key=key) as api:
        answer = api.post(f"{order_path(order_id)}/{action}", body, dry_run=dry_run)
    if dry_run:
        return Report(answer, views.foreseen(answer))
    given = next(each for each in answer[list_name] if each["id"] == key)
    to, at = given.get("payee", "the customer"), when(given["at"], seconds=True)
    return Report(answer, [f"{rupees(given['amount_paise'])} to {to}, recorded {at}. Borne by: {bearers(given)}."])


@command("disputes list --status open", name="list")
@click.option("--status", type=one_of("open", "under_review", "won", "lost", "closed"))
@limit_option
def list_(status: str | None, limit: int) -> Report:
    """List disputes, the nearest deadline first."""
    from splitroute_cli import batches
    from splitroute_cli.api import Api
    from splitroute_common.shown_times import when

    with Api() as api:
        found, more = batches.first(api, "/disputes", "disputes", limit, status=status)
    rows = (
        (
            each["id"],
            each["order_id"],
            rupees(each["amount_paise"]),
            "overdue" if each["overdue"] else each["status"],
            when(each["respond_by"]),
            each["borne_by"],
            each["reason"],
        )
        for each in found
    )
    return listing(
        "disputes", found, more, table(("Id", "Order", "Amount", "Status", "Respond by", "Borne by", "Reason"), rows)
    )


@command("disputes assign 1042 disp_Example0000001 --borne-by restaurant")
@order_argument
@_DISPUTE
@click.option("--borne-by", type=BEARER, required=True)
@dry_run_option
def assign(order_id: str, dispute_id: str, borne_by: str, dry_run: bool) -> Report:
    """Say who bears a dispute if it is lost. It can be changed afterwards."""
    from splitroute_cli.api import Api, segment
    from splitroute_cli.finance import views

    with Api() as api:
        path = f"{order_path(order_id)}/disputes/{segment(dispute_id)}/assign"
        answer = api.post(path, {"borne_by": borne_by}, dry_run=dry_run)
    return Report(answer, views.foreseen(answer) if dry_run else [f"Borne by: {borne_by}."])


@command("disputes evidence 1042 disp_Example0000001 --output evidence.html")
@order_argument
@_DISPUTE
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), required=True, help="A new HTML file.")
def evidence(order_id: str, dispute_id: str, output: Path) -> Report:
    """Save an order's facts and timeline as a page, to print as a PDF for Razorpay."""
    from splitroute_cli.api import Api, segment
    from splitroute_cli.finance.saving import new_private_file

    with Api() as api, new_private_file(output) as file:
        path = f"{order_path(order_id)}/disputes/{segment(dispute_id)}/evidence"
        file.write(api.send("GET", path, format="html").content)
    return Report({"file": str(output)}, [f"Saved {output}."])


COMMANDS = (click.Group("disputes", [list_, assign, evidence], help="Follow and answer disputes."),)
