"""What waits for a second person."""

from collections.abc import Iterator
from typing import Any

import click

from splitroute_cli.output import table
from splitroute_cli.reporting import Report, command, limit_option, listing

_ID = click.argument("approval_id", metavar="ID")


@command("approvals list", "approvals list --status all --subject 1042", name="list")
@click.option("--status", default="pending", show_default=True, help="Or done, failed, declined, expired, or all.")
@click.option("--subject", help="An order's id, or a payee such as drivers/7.")
@limit_option
def list_(status: str, subject: str | None, limit: int) -> Report:
    """List approvals, newest first."""
    from splitroute_cli import batches
    from splitroute_cli.api import Api

    wanted = None if status.lower() == "all" else status.lower()
    with Api() as api:
        found, more = batches.first(api, "/admin/approvals", "approvals", limit, status=wanted, subject=subject)
    rows = ((a["id"], a["status"], a["requested_by"], a["subject"], a["summary"]) for a in found)
    return listing("approvals", found, more, table(("Id", "Status", "Asked by", "About", "What"), rows))


@command("approvals show apr_0123456789abcdef")
@_ID
def show(approval_id: str) -> Report:
    """Show what was asked for, and whether you may approve it."""
    return _ask("GET", approval_id, "")


@command("approvals approve apr_0123456789abcdef")
@_ID
def approve(approval_id: str) -> Report:
    """Approve what someone else asked for, which carries it out."""
    return _ask("POST", approval_id, "/approve")


@command("approvals decline apr_0123456789abcdef")
@_ID
def decline(approval_id: str) -> Report:
    """Decline a request, or withdraw your own."""
    return _ask("POST", approval_id, "/decline")


def _ask(method: str, approval_id: str, verb: str) -> Report:
    from splitroute_cli.api import Api, segment

    with Api() as api:
        approval = api.call(method, f"/admin/approvals/{segment(approval_id)}{verb}")
    return Report(approval, _lines(approval))


def _lines(approval: dict[str, Any]) -> Iterator[str]:
    from splitroute_common.shown_times import when

    yield f"{approval['id']}, about {approval['subject']}: {approval['summary']}"
    facts = {
        "status": "approved, and still being carried out" if approval["status"] == "approved" else approval["status"],
        "asked by": f"{approval['requested_by']}, {when(approval['requested_at'])}",
        "decided by": approval["decided_by"] and f"{approval['decided_by']}, {when(approval['decided_at'])}",
        "error": approval["error"] and approval["error"]["message"],
        "you may not approve": approval.get("why_not"),
    }
    details = approval["details"] if isinstance(approval["details"], dict) else {}
    rows = [*facts.items(), *(_detail(name, value) for name, value in details.items())]
    yield from table((), (row for row in rows if row[1] is not None))


def _detail(name: str, value: object) -> tuple[str, object]:
    from splitroute_cli.views import words
    from splitroute_common.rupees import rupees

    if name.endswith("_paise") and isinstance(value, int):
        return words(name.removesuffix("_paise")), rupees(value)
    return words(name), value


COMMANDS = (click.Group("approvals", [list_, show, approve, decline], help="Decide what waits for a second person."),)
