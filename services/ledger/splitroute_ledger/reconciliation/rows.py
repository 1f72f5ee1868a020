"""Checks our rows of the settlement report against the books, and says what each adjustment is for."""

from splitroute_common.rupees import rupees
from splitroute_ledger.reconciliation.differences import NOTHING
from splitroute_ledger.reconciliation.findings import finding, note
from splitroute_ledger.reconciliation.run import Run

# The sort ends the reading before the writing begins. A table that was empty would be scanned as it grew.
_KEEP = """
UPDATE settlement_rows kept SET net_paise = report.net_paise, fee_paise = report.fee_paise FROM report
WHERE (kept.entity_id, kept.settlement_id) = (report.entity_id, report.settlement_id)
    AND (kept.net_paise, kept.fee_paise) <> (report.net_paise, report.fee_paise);
DELETE FROM settlement_rows kept WHERE settlement_id IN (SELECT settlement_id FROM totals WHERE adds_up)
    AND NOT EXISTS (SELECT FROM report WHERE (entity_id, settlement_id) = (kept.entity_id, kept.settlement_id));
INSERT INTO settlement_rows
SELECT entity_id, settlement_id, key, net_paise, fee_paise,
    CASE WHEN type IN ('refund', 'adjustment') AND dispute_id IS NULL THEN owner_id END
FROM report WHERE key IS NOT NULL AND NOT EXISTS (
    SELECT FROM settlement_rows WHERE (entity_id, settlement_id) = (report.entity_id, report.settlement_id)
)
ORDER BY entity_id;
ANALYZE settlement_rows;
"""
# An entity that has a finding of its own needs no second one for its row.
_WRONG_AMOUNTS = """
SELECT * FROM (
    SELECT entity_id, report.key, settlement_id, net_paise, CASE
        WHEN report.type = 'reversal' THEN (SELECT amount_paise FROM reversals WHERE id = entity_id)
        WHEN report.type = 'refund' THEN -ours.amount_paise - report.fee_paise
        WHEN ours.status = 'captured' THEN ours.amount_paise - ours.fee_paise
        WHEN ours.status = 'processed' THEN -ours.amount_paise - ours.fee_paise
    END AS booked_paise
    FROM report LEFT JOIN ours ON id = entity_id WHERE report.key IS NOT NULL AND report.type <> 'adjustment'
) compared
WHERE booked_paise IS DISTINCT FROM net_paise
    AND NOT EXISTS (SELECT FROM found WHERE entity_id = compared.entity_id AND state <> 'recovered' OFFSET 0)
"""
_SETTLED_TWICE = """
SELECT report.entity_id, min(report.key), max(report.settlement_id),
    string_agg(DISTINCT named, ' and ' ORDER BY named)
FROM report JOIN settlement_rows other
    ON other.entity_id = report.entity_id AND other.settlement_id <> report.settlement_id,
    unnest(ARRAY[report.settlement_id, other.settlement_id]) named
WHERE EXISTS (SELECT FROM settlements WHERE id = other.settlement_id AND status = 'processed' OFFSET 0)
GROUP BY 1
"""
# The description's words are not documented, so an adjustment is known by its amount. Of those with one amount on one
# payment, the first ones give back its failed refunds, and the next ones the fees of its instant refunds. Those of
# settlements that are not read again keep the purpose that they were booked with: a returned fee is a negative one.
_EXPLAIN_ADJUSTMENTS = """
CREATE TEMPORARY TABLE adjustments AS
SELECT entity_id, settlement_id, key, net_paise, description, CASE
    WHEN dispute_id IS NOT NULL THEN CASE WHEN EXISTS (
        SELECT FROM ours WHERE id = dispute_id AND abs(net_paise) IN (amount_paise, returned_paise) OFFSET 0
    ) THEN 'booked' ELSE 'unexplained' END
    WHEN place <= refunds_left THEN 'booked'
    WHEN place <= refunds_left + fees_left THEN 'fee'
    ELSE 'unexplained' END AS purpose
FROM (
    SELECT report.*, row_number() OVER (PARTITION BY owner_id, dispute_id, net_paise ORDER BY at_s, entity_id) AS place
    FROM report JOIN their_settlements ON id = settlement_id
    WHERE type = 'adjustment' AND (key IS NOT NULL OR (owner_id IS NULL AND dispute_id IS NULL))
) adjustment, LATERAL (
    SELECT greatest(0, (
        SELECT count(*) FROM ours WHERE key = adjustment.key
            AND (type, status, party, amount_paise) = ('refund', 'failed', owner_id, adjustment.net_paise)
    ) - count(*) FILTER (WHERE fee_paise >= 0)) AS refunds_left, (
        SELECT count(DISTINCT entity_id) FROM settlement_rows
        WHERE returns_on = owner_id AND fee_paise = adjustment.net_paise AND fee_paise > 0
    ) - count(*) FILTER (WHERE fee_paise < 0) AS fees_left
    FROM settlement_rows earlier JOIN settlements ON settlements.id = earlier.settlement_id
    WHERE returns_on = owner_id AND earlier.net_paise = adjustment.net_paise AND status = 'processed'
        AND settlements.id NOT IN (TABLE wanted)
) alike;
UPDATE settlement_rows kept SET fee_paise = -kept.net_paise FROM adjustments
WHERE purpose = 'fee' AND (kept.entity_id, kept.settlement_id) = (adjustments.entity_id, adjustments.settlement_id);
"""
_UNEXPLAINED = (
    "SELECT entity_id, key, settlement_id, net_paise, description FROM adjustments WHERE purpose = 'unexplained'"
)


async def check(run: Run) -> None:
    await run.db.execute(_KEEP)
    async for rows in run.batches(_WRONG_AMOUNTS):
        await note(
            run,
            (
                finding("row_amount", id_, _signed(booked), _signed(net), key=key, settlement_id=settlement_id)
                for id_, key, settlement_id, net, booked in rows
            ),
        )
    async for rows in run.batches(_SETTLED_TWICE):
        await note(
            run,
            (
                finding("settled_twice", id_, "once", named, key=key, settlement_id=last)
                for id_, key, last, named in rows
            ),
        )
    await run.db.execute(_EXPLAIN_ADJUSTMENTS)
    async for rows in run.batches(_UNEXPLAINED):
        for id_, key, settlement_id, net, description in rows:
            theirs = f"{_signed(net)} ({description})" if description else _signed(net)
            await note(
                run, [finding("adjustment_unexplained", id_, NOTHING, theirs, key=key, settlement_id=settlement_id)]
            )


def _signed(paise: int | None) -> str:
    return NOTHING if paise is None else f"+{rupees(paise)}" if paise > 0 else rupees(paise)
