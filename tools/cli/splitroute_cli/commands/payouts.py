"""Payout runs, from preview to the bank's confirmation."""

import time
from collections import Counter
from pathlib import Path
from typing import Any

import click

from splitroute_cli.options import KIND, PayeeKey, Rupees, dry_run_option, one_of
from splitroute_cli.output import counted, progress, table
from splitroute_cli.reporting import Report, command, limit_option, listing
from splitroute_cli.table_options import table_options
from splitroute_common.rupees import rupees

_RUN = click.argument("run_id", metavar="RUN")
_POLL_S = 1
_FILE_WAIT_S = 600


@command("payouts preview --method bank_file --minimum 500")
@click.option("--method", type=one_of("direct_transfer", "bank_file"), required=True)
@click.option("--minimum", "minimum_paise", type=Rupees(), default="1", help="Leave out smaller balances.")
@click.option("--type", "kind", type=KIND)
@click.option("--payee", "payees", type=PayeeKey(), multiple=True, help="Only this one. May be repeated.")
@limit_option
def preview(payees: tuple[str, ...], limit: int, **body: Any) -> Report:
    """List who would be paid what, and who is left out and why. Nothing is reserved."""
    from splitroute_cli.api import Api

    with Api() as api, progress("Asking for each balance"):
        run = api.post("/payout-runs", body | {"payees": payees or None})
        while run["status"] == "preparing":
            time.sleep(_POLL_S)
            run = api.get(f"/payout-runs/{run['id']}")
    return report_run("payout-runs", run["id"], limit, None)


@command("payouts request run_0123456789")
@_RUN
def request(run_id: str) -> Report:
    """Ask for a preview's lines to be paid. A second person approves it."""
    from splitroute_cli.api import Api, segment
    from splitroute_cli.finance import views

    with Api() as api:
        approval = api.post(f"/payout-runs/{segment(run_id)}/request")
    return Report(approval, views.asked(approval))


@command("payouts list", name="list")
@limit_option
def list_(limit: int) -> Report:
    """List runs, newest first."""
    from splitroute_cli import batches
    from splitroute_cli.api import Api
    from splitroute_common.shown_times import when

    with Api() as api:
        found, more = batches.first(api, "/payout-runs", "runs", limit)
    rows = (
        (r["id"], when(r["created_at"]), r["method"], r["line_count"], rupees(r["total_paise"]), r["status"])
        for r in found
    )
    return listing("runs", found, more, table(("Id", "Made", "Method", "Lines", "Total", "Status"), rows))


@command("payouts show run_0123456789 --status failed")
@_RUN
@click.option("--status", type=one_of("left_out", "planned", "refused", "sending", "paid", "failed", "returned"))
@limit_option
def show(run_id: str, status: str | None, limit: int) -> Report:
    """Show a run, and what has become of each line."""
    return report_run("payout-runs", run_id, limit, status)


def report_run(group: str, run_id: str, limit: int, status: str | None) -> Report:
    from splitroute_cli import batches
    from splitroute_cli.api import Api, segment
    from splitroute_cli.finance import views

    with Api() as api:
        run = api.get(path := f"/{group}/{segment(run_id)}")
        run["lines"], run["more"] = batches.first(api, f"{path}/lines", "lines", limit, status=status)
    return Report(run, views.run(run))


@command("payouts file run_0123456789 --output payouts.xlsx", name="file")
@_RUN
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), required=True, help="A new .csv or .xlsx.")
def file_(run_id: str, output: Path) -> Report:
    """Save the bank file: the lines that are reserved, and not yet confirmed."""
    from splitroute_cli.api import Api, segment
    from splitroute_cli.finance.saving import new_private_file

    if (ending := output.suffix.lower()[1:]) not in ("csv", "xlsx"):
        raise click.BadParameter("must end in .csv or .xlsx", param_hint="--output")
    with Api(wait_s=_FILE_WAIT_S) as api, new_private_file(output) as file:
        response = api.send("GET", f"/payout-runs/{segment(run_id)}/file", format=ending)
        file.write(response.content)
    count, paise, earlier = (
        int(response.headers[f"Splitroute-{name}"]) for name in ("Line-Count", "Total-Paise", "Earlier-Downloads")
    )
    lines = [f"Saved {output}: {rupees(paise)} in {counted(count, 'line')}."]
    if earlier:
        lines.append("This run was downloaded before. A line that the bank is given twice will be paid twice.")
    return Report({"file": str(output), "line_count": count, "total_paise": paise, "earlier_downloads": earlier}, lines)


@command("payouts confirm run_0123456789 response.csv --dry-run")
@_RUN
@table_options
@dry_run_option
def confirm(run_id: str, dry_run: bool, **file: Any) -> Report:
    """Record the bank's response, from a CSV or XLSX file. Safe to repeat.

    The columns are reference, status and UTR, and optionally reason and amount. Good rows go ahead, and each bad one is
    named with its reason, which makes the exit code 1.
    """
    from splitroute_cli.api import Api, segment
    from splitroute_cli.finance import views
    from splitroute_cli.finance.confirming import in_requests
    from splitroute_common.tables.money_rows import BANK_RESPONSE, read_rows

    rows, unread = read_rows(BANK_RESPONSE, **file)
    results = [problem | {"outcome": "problem"} for problem in unread]
    with Api() as api, progress("Confirming", len(rows)) as advance:
        for some in in_requests(rows):
            answer = api.post(f"/payout-runs/{segment(run_id)}/confirmations", {"rows": some}, dry_run=dry_run)
            results += answer["rows"]
            advance(len(some))
    results.sort(key=lambda result: result["row"])
    counts = Counter(result["outcome"] for result in results)
    ending = ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(counts.items()))
    lines = [*views.problems(results), f"{'Would be' if dry_run else 'Recorded'}: {ending}."]
    return Report({"dry_run": dry_run, "counts": counts, "rows": results}, lines, ok="problem" not in counts)


@command("payouts confirm-line run_0123456789 R0123456789000001 --utr HDFCN52030013100001", name="confirm-line")
@_RUN
@click.argument("reference")
@click.option("--utr", default="", help="If the bank paid it.")
@click.option("--error", default="", help="If the bank did not pay it, or returned it. The money is owed again.")
@dry_run_option
def confirm_line(run_id: str, reference: str, dry_run: bool, **body: str) -> Report:
    """Record what the bank did with one line."""
    from splitroute_cli.api import Api, segment

    with Api() as api:
        line = api.post(f"/payout-runs/{segment(run_id)}/lines/{segment(reference)}/confirm", body, dry_run=dry_run)
    return Report(line, [f"{line['payee']}: {'would be ' if dry_run else ''}{line['outcome']}."])


COMMANDS = (
    click.Group("payouts", [preview, request, list_, show, file_, confirm, confirm_line], help="Pay balances out."),
)
