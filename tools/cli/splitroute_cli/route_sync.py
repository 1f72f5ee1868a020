"""Opens, or tries again to open, the linked account of every payee that lacks an active one."""

import time
from collections import Counter
from collections.abc import Iterator
from functools import partial

from splitroute_cli.api import Api, Refused, concurrently
from splitroute_cli.options import payee_path
from splitroute_cli.output import counted, progress, table
from splitroute_cli.reporting import Report
from splitroute_cli.views import Json, words

_AT_ONCE = 8
_POLL_S_MAX = 3
_FINE = ("active", "queued", "with_razorpay")


def route_sync(api: Api, kind: str | None, *, dry_run: bool, queue: bool, wait_s: float) -> Report:
    payees = [each for page in api.pages("GET", "/operations/payees", kind=kind, limit=1000) for each in page["payees"]]
    lines = {
        payee["key"]: {
            "payee": payee["key"],
            "name": payee["name"],
            "outcome": payee["readiness"],
            "problem": payee["last_error"],
        }
        for payee in payees
    }
    eligible = [] if dry_run else [lines[payee["key"]] for payee in payees if payee["can_retry"]]
    with progress("Asking", len(eligible)) as advance:
        for _ in concurrently(partial(_retry, api), eligible, _AT_ONCE):
            advance(1)
    if not queue:
        _follow(api, [line for line in eligible if line["outcome"] == "queued"], wait_s)

    counts = Counter(line["outcome"] for line in lines.values())
    data = {"dry_run": dry_run, "counts": dict(counts), "payees": list(lines.values())}
    return Report(data, _lines(data), ok=all(line["outcome"] in _FINE for line in eligible))


def _retry(api: Api, line: Json) -> None:
    try:
        api.post(f"{payee_path(line['payee'])}/retry-onboarding")
        line |= {"outcome": "queued", "problem": None}
    except Refused as refusal:
        if refusal.status not in (404, 409):  # the rest would be the same for every payee
            raise
        line |= {"outcome": "refused", "problem": refusal.message}


def _follow(api: Api, waiting: list[Json], wait_s: float) -> None:
    deadline_s, pause_s = time.monotonic() + wait_s, 0.2
    with progress("Opening accounts", len(waiting)) as advance:
        while waiting:
            time.sleep(pause_s)
            looks = zip(waiting, concurrently(partial(_is_settled, api), waiting, _AT_ONCE), strict=True)
            unsettled = [line for line, settled in looks if not settled]
            advance(len(waiting) - len(unsettled))
            waiting, pause_s = unsettled if time.monotonic() < deadline_s else [], min(2 * pause_s, _POLL_S_MAX)


def _is_settled(api: Api, line: Json) -> bool:
    """Notes how it stands. An account that Razorpay has passed stays pending for its cooling period, which is a day."""
    account = api.get(payee_path(line["payee"]))["account"]
    passed, pending = account["banking_status"] == "active", account["status"] in ("pending", "unlinked")
    under_way = "with_razorpay" if passed or (account["id"] and not account["last_error"]) else "unfinished"
    line |= {"outcome": under_way if pending else account["status"], "problem": account["last_error"]}
    return passed or not pending


def _lines(data: Json) -> Iterator[str]:
    unsettled = (line for line in data["payees"] if line["outcome"] != "active")
    rows = ((line["payee"], line["name"], words(line["outcome"]), line["problem"]) for line in unsettled)
    yield from table(("Payee", "Name", "Readiness" if data["dry_run"] else "Outcome", "Problem"), rows)
    counts = ", ".join(f"{count:,} {words(outcome)}" for outcome, count in data["counts"].items())
    yield f"{counted(len(data['payees']), 'payee')}{f': {counts}' if counts else ''}."
    if data["dry_run"]:
        yield "This dry run changed nothing."
