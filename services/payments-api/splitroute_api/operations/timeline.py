"""Merges a key's events, activity and audit entries into one list, oldest first."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any, get_args, get_type_hints

import msgspec

from splitroute_api.http.answers import shown_row, timestamp
from splitroute_api.operations import activity_sentences, sentences
from splitroute_common.clock import in_utc
from splitroute_common.database import Database
from splitroute_schemas.narrowing import narrowed
from splitroute_schemas.operations import Activity

Line = dict[str, Any]

# Of each source, this many rows are read from each end. So a flood hides neither the beginning nor the present.
END_ROWS_MAX = 300


def _ends(columns: str, table: str, owner: str, order: str) -> str:
    rows = f"SELECT {columns} FROM {table} WHERE {owner} = $1 ORDER BY {order}"
    return f"({rows} LIMIT {END_ROWS_MAX}) UNION ({rows} DESC LIMIT {END_ROWS_MAX})"


_EVENTS = _ends("sequence, name, at, amount_paise, reference, alert, details::text", "events", "key", "sequence")
_ACTIVITY = _ends("ctid, entries", "activity", "key", "at")
_AUDIT = _ends(
    "id, at, actor, action, (SELECT outcome FROM audit_outcomes WHERE id = audit.id)", "audit", "subject", "id"
)
_POSTINGS = "SELECT sequence, at, account, party, amount_paise FROM postings WHERE key = $1 ORDER BY sequence, line"

_ACTIVITY_KINDS = get_args(get_type_hints(Activity)["kind"])
# Within one moment: the input, then what came of it.
_PLACES = {"audit": 0, "command": 1, "webhook": 1, "timer": 1, "event": 2, "call": 3, "notice": 4}


async def read(database: Database, key: str) -> dict[str, Any]:
    events, activity, audit = await asyncio.gather(
        *(database.fetch(statement, key) for statement in (_EVENTS, _ACTIVITY, _AUDIT))
    )
    lines = []
    for sequence, name, at, amount_paise, reference, alert, details in sorted(events, key=lambda row: row[0]):
        sentence = sentences.of_event(name, amount_paise, msgspec.json.decode(details))
        facts = {"sequence": sequence, "amount_paise": amount_paise, "reference": reference or None, "alert": alert}
        lines.append(_line(at, "event", name, sentence) | facts)
    lines += activity_lines(entry for _, entries in activity for entry in stored_activity(entries))
    for _, at, actor, action, outcome in sorted(audit, key=lambda row: row[0]):
        lines.append(_line(at, "audit", action, sentences.of_audit(actor, action, outcome)) | {"outcome": outcome})
    return {
        "timeline": sorted(lines, key=lambda line: (line["at"], _PLACES[line["kind"]])),
        "timeline_is_cut": any(len(rows) >= 2 * END_ROWS_MAX for rows in (events, activity, audit)),
    }


async def postings_of(database: Database, order_id: str) -> list[dict[str, Any]]:
    """Not for a payee, whose postings grow without end and are read a page at a time."""
    return [shown_row(dict(row)) for row in await database.fetch(_POSTINGS, order_id)]


def stored_activity(entries_json: bytes | str) -> list[Activity]:
    """A later release's ledger may have written it. Fields and kinds that are new are left out."""
    entries = (entry for entry in msgspec.json.decode(entries_json) if entry["kind"] in _ACTIVITY_KINDS)
    return [narrowed(entry, Activity, drop_unknown=True) for entry in entries]


def activity_lines(stored: Iterable[Activity]) -> list[Line]:
    """A call and its result are one line. So are a webhook and its repeats, and anything else said again and again."""
    entries = {entry.id: entry for entry in sorted(stored, key=lambda entry: entry.at_ms)}
    for result in [entry for entry in entries.values() if entry.kind == "call" and not entry.name]:
        if call := entries.get(result.id.rpartition("/")[0]):
            del entries[result.id]
            if result.outcome != "unknown" or call.outcome == "sent":  # a late unknown adds nothing
                call.outcome, call.detail = result.outcome, result.detail
    alike: dict[tuple[str, ...], list[Activity]] = defaultdict(list)
    # Kafka stamps a whole batch with one time. An input's id is its offset, and a call's ends in its number.
    for entry in sorted(entries.values(), key=lambda entry: (entry.at_ms, len(entry.id), entry.id)):
        is_distinct = entry.kind == "notice" or (entry.outcome in ("applied", "done") and entry.name[:5] != "Fetch")
        alike[entry.kind, entry.name, entry.outcome, entry.detail, entry.id if is_distinct else ""].append(entry)
    return [_activity_line(same) for same in alike.values()]


def _activity_line(same: list[Activity]) -> Line:
    first = same[0]
    return _line(in_utc(first.at_ms), first.kind, first.name, activity_sentences.of_activity(first)) | {
        "outcome": first.outcome or None,
        "reference": first.detail if first.kind == "webhook" else None,
        "times": len(same),
        "last_at": timestamp(in_utc(same[-1].at_ms)) if len(same) > 1 else None,
    }


def _line(at: datetime, kind: str, name: str, sentence: str) -> Line:
    absent = dict.fromkeys(("outcome", "reference", "sequence", "amount_paise", "last_at"))
    return {"at": timestamp(at), "kind": kind, "name": name, "sentence": sentence, "alert": False, "times": 1} | absent
