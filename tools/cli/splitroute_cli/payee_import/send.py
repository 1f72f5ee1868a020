"""Puts the rows that passed."""

import json
import threading

from splitroute_cli.api import Api, Refused, concurrently, segment
from splitroute_cli.output import progress
from splitroute_cli.payee_import.check import Entry
from splitroute_cli.reporting import Failure
from splitroute_schemas.events import PayeeKind

_ABOUT_ONE_ROW = (409, 413, 422)
# A PUT replaces the payee, and must not approve or reopen one because the file is silent.
_KEPT_UNLESS_GIVEN = ("approved", "open", "vendor_id")


def send(api: Api, kind: PayeeKind, entries: list[Entry], at_once: int) -> Failure | None:
    """Sets each entry's outcome. Returns what stopped it early, if anything did."""
    ready = [entry for entry in entries if entry.outcome == "ready"]
    for entry in ready:
        entry.outcome = "not_sent"
    stopping = threading.Event()

    def put(entry: Entry) -> Failure | None:
        try:
            if not stopping.is_set():
                _put(api, f"/{kind}s/{segment(entry.id)}", entry)
        except Failure as failure:
            if not (isinstance(failure, Refused) and failure.status in _ABOUT_ONE_ROW):
                stopping.set()
                return failure
            entry.refuse(failure.message)
        return None

    with progress(f"Putting {kind}s", len(ready)) as advance:
        failures = []
        for failure in concurrently(put, (entry for entry in ready if not stopping.is_set()), at_once):
            failures += [failure] if failure else []
            advance(1)
    return failures[0] if failures else None


def _put(api: Api, path: str, entry: Entry) -> None:
    try:
        before = api.get(path)
    except Refused as refusal:
        if refusal.code != "PAYEE_NOT_FOUND":
            raise
        before = None
    kept = {name: before[name] for name in _KEPT_UNLESS_GIVEN} if before else {}
    after = api.put(path, kept | json.loads(entry.body))
    entry.outcome = "updated" if before else "created"
    if after["bank_change"] == "requested":
        entry.warn("its change of bank, and so its releases, wait for a second person's approval")
