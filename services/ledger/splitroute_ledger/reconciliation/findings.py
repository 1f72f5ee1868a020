"""Gathers what a run finds in the table `found`, and then carries it into `findings` and the attention queue."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from splitroute_ledger.reconciliation import wording
from splitroute_ledger.reconciliation.run import Run

ALERT = "reconciliation_disagrees"

TABLES = """
CREATE TEMPORARY TABLE found (
    kind text COLLATE "C", entity_id text COLLATE "C", key text COLLATE "C", settlement_id text COLLATE "C",
    state text, ours text, theirs text, message text, was_sent boolean, PRIMARY KEY (entity_id, kind)
);
"""


class Finding(NamedTuple):
    """`unheard` is news that the books do not show yet. It is waiting at first, and open once that has lasted."""

    kind: str
    entity_id: str
    key: str
    settlement_id: str | None
    state: Literal["open", "waiting", "unheard", "recovered"]
    ours: str
    theirs: str
    message: str
    was_sent: bool = False


def finding(
    kind: str,
    entity_id: str,
    ours: str,
    theirs: str,
    *,
    key: str | None = None,
    settlement_id: str | None = None,
    is_early: bool = False,
    detail: str = "",
) -> Finding:
    message = wording.of_other(kind, entity_id, ours, theirs, detail)
    return Finding(kind, entity_id, key or "", settlement_id, "waiting" if is_early else "open", ours, theirs, message)


async def note(run: Run, findings: Iterable[Finding]) -> None:
    statement = "INSERT INTO found VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING"
    if rows := list(findings):
        await run.db.executemany(statement, rows)


_SAME = "(found.entity_id, found.kind) = (findings.entity_id, findings.kind)"
_STANDING = "findings.state IN ('waiting', 'open', 'accepted')"
_ACCEPT = """
UPDATE findings SET state = 'accepted' FROM attention
WHERE state = 'open' AND attention.id = attention_id AND closed_at IS NOT NULL
"""
# Every run looks again at all that is waiting or open. What a person has accepted comes back only if it changes.
_END = f"""
UPDATE findings SET state = 'resolved'
WHERE (state IN ('waiting', 'open') AND NOT EXISTS (SELECT FROM found WHERE {_SAME}))
    OR (state = 'accepted' AND EXISTS (
        SELECT FROM found WHERE {_SAME} AND (found.ours, found.theirs) <> (findings.ours, findings.theirs)
    ))
"""
_MERGE = f"""
WITH again AS (
    UPDATE findings SET ours = found.ours, theirs = found.theirs, message = found.message, last_run = $1,
        settlement_id = found.settlement_id,
        state = CASE WHEN found.state = 'recovered' THEN 'recovered'
            WHEN findings.state <> 'waiting' THEN findings.state
            WHEN found.state = 'open' OR (found.state = 'unheard' AND found_at <= to_timestamp($3)) THEN 'open'
            ELSE 'waiting' END
    FROM found WHERE {_SAME} AND {_STANDING}
)
INSERT INTO findings (kind, entity_id, key, settlement_id, state, ours, theirs, message, first_run, last_run, found_at)
SELECT kind, entity_id, key, settlement_id, replace(state, 'unheard', 'waiting'), ours, theirs, message, $1, $1,
    to_timestamp($2)
FROM found WHERE NOT EXISTS (SELECT FROM findings WHERE {_SAME} AND {_STANDING}) ORDER BY key, entity_id, kind
"""
# The ledger's feed writes to `attention` too, so each of these is a short transaction of its own.
_CLOSE = f"""
UPDATE attention SET closed_at = now()
WHERE name = '{ALERT}' AND closed_at IS NULL AND CASE subject
    WHEN '' THEN NOT EXISTS (SELECT FROM findings WHERE state = 'open')
    ELSE id NOT IN (SELECT attention_id FROM findings WHERE state = 'open' AND attention_id IS NOT NULL) END
"""
_REWORD = """
UPDATE attention SET message = findings.message, last_at = now() FROM findings
WHERE attention.id = attention_id AND state = 'open' AND attention.message <> findings.message
"""
_QUEUE = f"""
WITH queued AS (
    INSERT INTO attention (name, key, subject, message, opened_at, last_at, needs_review)
    SELECT '{ALERT}', key, id::text, message, now(), now(), false
    FROM findings WHERE state = 'open' AND attention_id IS NULL ORDER BY id
    RETURNING id, subject::bigint AS finding_id
), linked AS (UPDATE findings SET attention_id = queued.id FROM queued WHERE findings.id = finding_id)
SELECT count(*) FROM queued
"""


async def record(run: Run) -> None:
    """Counts the findings by state, and as `new` those that have just joined the queue."""
    async with run.db.transaction():
        await run.db.execute(f"ANALYZE found; {_ACCEPT}; {_END}")
        await run.db.execute(_MERGE, run.id, run.now_s, run.now_s - run.settings.reconcile_grace_seconds)
    await run.db.execute(_CLOSE)
    await run.db.execute(_REWORD)
    run.counts["new"] = await run.db.fetchval(_QUEUE)
    run.counts.update(open=0, waiting=0, recovered=0)
    await run.count("SELECT state, count(*) FROM findings WHERE last_run = $1 GROUP BY 1", run.id)
