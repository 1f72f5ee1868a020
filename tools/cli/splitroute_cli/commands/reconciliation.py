"""The books against Razorpay's records."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from splitroute_cli.output import counted, table, tell
from splitroute_cli.reporting import Failure, Report, command, limit_option, listing

if TYPE_CHECKING:
    from splitroute_cli.api import Api

_LOOK_EVERY_S = 0.5
_TELL_EVERY_S = 15
_FINDINGS_SHOWN = 1000
_COMPARED = ("payment", "transfer", "payout", "refund", "dispute", "settlement")
_HEADINGS = {
    "recovered": "Missed, and now applied",
    "waiting": "Not here yet, so looked at again next time",
    "open": "Disagrees, and is in the attention queue",
}


@command("reconcile", "reconcile --since 2030-01-01 --json", "reconcile --run 12")
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), help="Go back to this IST day, if the usual days do not.")
@click.option("--run", "run_id", type=click.IntRange(1), help="Follow or show this run, and ask for no new one.")
@click.option("--wait", "wait_s", type=click.IntRange(1), default=7200, help="Seconds to wait.  [default: 7200]")
def reconcile(since: datetime | None, run_id: int | None, wait_s: int) -> Report:
    """Compare the books with Razorpay, and apply what was missed. Exits with 1 if anything disagrees.

    The ledger does the work, and goes on if this is interrupted. At most 1,000 findings of each state are shown.
    """
    from splitroute_cli.api import Api

    if since and run_id:
        raise click.UsageError("--since asks for a new run, so it cannot go with --run")
    with Api() as api:
        run_id = run_id or api.post("/reconciliations", {"since": since and since.date().isoformat()})["id"]
        run = _ended(api, f"/reconciliations/{run_id}", wait_s)
        if run["status"] == "failed":
            raise Failure("RECONCILIATION_FAILED", f"reconciliation {run_id} failed: {run['error']}")
        path = f"/reconciliations/{run_id}/findings"
        pages = [api.get(path, state=state, limit=_FINDINGS_SHOWN) for state in _HEADINGS]
    run["findings"] = [finding for page in pages for finding in page["findings"]]
    return Report(run, _lines(run), ok=not any(finding["state"] == "open" for finding in run["findings"]))


def _ended(api: "Api", path: str, wait_s: int) -> Any:
    began, told, told_at = time.monotonic(), "", 0.0
    while (run := api.get(path))["status"] not in ("done", "failed"):
        now, step = time.monotonic(), run["step"] or ("waiting for the ledger" if not run["started_at"] else "starting")
        if now - began > wait_s:
            advice = f"`splitroute reconcile --run {run['id']}` follows it"
            raise Failure("STILL_RUNNING", f"reconciliation {run['id']} is still {step}: {advice}")
        if step != told or now - told_at > _TELL_EVERY_S:
            tell(f"Reconciliation {run['id']}: {step}, {run['counts'].get('listed', 0):,} read")
            told, told_at = step, now
        time.sleep(_LOOK_EVERY_S)
    return run


def _lines(run: dict[str, Any]) -> Iterator[str]:
    from splitroute_common.rupees import rupees

    counts, balance = run["counts"], run["balance"]
    yield f"Compared {', '.join(counted(counts.get(f'{noun}s', 0), noun) for noun in _COMPARED)}."
    if counts.get("foreign"):
        yield f"Left alone, as another system's: {counts['foreign']:,}."
    for state, heading in _HEADINGS.items():
        if found := [each for each in run["findings"] if each["state"] == state]:
            yield from ("", f"{heading}:")
            yield from table((), ((each["order_id"] or each["payee"], each["message"]) for each in found))
    if balance["shortfall_paise"]:
        owed, estimated = rupees(balance["refunds_owed_paise"]), rupees(balance["estimated_paise"])
        yield from ("", f"Refunds of {owed} are still to be made, and by our books the balance is only {estimated}.")
    if not any(each["state"] == "open" for each in run["findings"]):
        yield "Nothing disagrees."


@command("reconciliations list --limit 7", name="list")
@limit_option
def list_(limit: int) -> Report:
    """List the runs, newest first. `reconcile --run` shows one's findings."""
    from splitroute_cli import batches
    from splitroute_cli.api import Api
    from splitroute_common.shown_times import when

    with Api() as api:
        runs, more = batches.first(api, "/reconciliations", "reconciliations", limit)
    rows = (
        (
            run["id"],
            run["status"],
            run["counts"].get("new", 0) if run["status"] == "done" else None,
            run["requested_by"],
            when(run["requested_at"]),
        )
        for run in runs
    )
    return listing("reconciliations", runs, more, table(("Run", "Status", "New disagreements", "By", "Asked"), rows))


COMMANDS = (reconcile, click.Group("reconciliations", [list_], help="See the daily and other reconciliations."))
