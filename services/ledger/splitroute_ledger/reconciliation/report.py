"""Stages the platform's settlements and their rows, in the table `report`. A row with no `key` is not an order's."""

from datetime import timedelta

from splitroute_common.razorpay.text import safe_text
from splitroute_common.rupees import in_ist, rupees
from splitroute_ledger.reconciliation.differences import NOTHING
from splitroute_ledger.reconciliation.findings import finding, note
from splitroute_ledger.reconciliation.gateway import ReportRow, Settlement
from splitroute_ledger.reconciliation.run import Run
from splitroute_ledger.reconciliation.theirs import Staging
from splitroute_schemas.events import SETTLEMENT_PREFIX

# The report goes by the day on which a settlement was paid, which can be after it was made.
_DAYS_TO_BE_PAID = 3
_COPY_ROWS = 5000
# What `type` a reversal has is not documented.
_TYPES = {"pay": "payment", "trf": "transfer", "rfnd": "refund", "rvrsl": "reversal"}

_COLUMNS = """
    entity_id text COLLATE "C", settlement_id text COLLATE "C", type text, net_paise bigint, fee_paise bigint,
    other_utr text, owner_id text COLLATE "C", dispute_id text COLLATE "C", description text
"""
TABLES = f"""
CREATE TEMPORARY TABLE wanted (id text COLLATE "C" PRIMARY KEY);
CREATE TEMPORARY TABLE reported ({_COLUMNS});
CREATE TEMPORARY TABLE report ({_COLUMNS}, key text COLLATE "C", is_listed boolean);
"""

# Whether the books show what the row in `settlements` says that they should.
IS_BOOKED = f"""
CASE settlements.status WHEN 'processed' THEN own_paise ELSE 0 END IS NOT DISTINCT FROM (
    SELECT coalesce(sum(amount_paise), 0) FROM postings
    WHERE key = '{SETTLEMENT_PREFIX}' || settlements.id AND account = 'bank'
)
"""
_UNLISTED = """
SELECT id, amount_paise, status FROM settlements
WHERE recipient = '' AND created_at >= to_timestamp($1)
    AND NOT EXISTS (SELECT FROM their_settlements WHERE id = settlements.id)
"""
_CHOOSE = f"""
WITH chosen AS (
    INSERT INTO wanted
    SELECT id FROM their_settlements theirs LEFT JOIN settlements USING (id)
    WHERE theirs.recipient = '' AND theirs.status = 'processed' AND (
        at_s >= $1 OR own_paise IS NULL OR NOT {IS_BOOKED}
        OR (theirs.status, theirs.amount_paise) <> (settlements.status, settlements.amount_paise)
        OR id IN (SELECT settlement_id FROM findings WHERE state IN ('waiting', 'open'))
    )
    RETURNING id
)
SELECT id, utr, at_s FROM their_settlements JOIN chosen USING (id)
"""
_SORT_OUT = """
ANALYZE reported;
INSERT INTO report
SELECT DISTINCT ON (entity_id, reported.settlement_id) reported.*,
    CASE WHEN theirs.id IS NOT NULL THEN theirs.key ELSE coalesce(
        (SELECT min(key) FROM gateway_ids WHERE gateway_id = entity_id),
        (SELECT min(key) FROM gateway_ids WHERE gateway_id = owner_id),
        (SELECT key FROM theirs WHERE id = owner_id),
        (SELECT coalesce((SELECT min(key) FROM gateway_ids WHERE gateway_id = transfer_id), key)
            FROM reversals LEFT JOIN theirs ON theirs.id = transfer_id WHERE reversals.id = entity_id)
    ) END,
    theirs.id IS NOT NULL
FROM reported LEFT JOIN theirs ON id = entity_id ORDER BY entity_id, reported.settlement_id;
DROP TABLE reported;
ANALYZE report;
"""


async def read(run: Run) -> None:
    run.step = "reading settlements"
    await _list_settlements(run)
    wanted = await run.db.fetch(_CHOOSE, run.from_s)
    utrs, last_day = {id_: utr for id_, utr, _ in wanted}, in_ist(run.to_s * 1000).date()
    days = {in_ist(at_s * 1000).date() + timedelta(later) for *_, at_s in wanted for later in range(_DAYS_TO_BE_PAID)}
    run.step, rows = "reading the settlement report", []
    for day in sorted(day for day in days if day <= last_day):
        async for page in run.gateway.report(day):
            run.counts["listed"] += len(page)
            rows += [_staged(row, utrs[row.settlement_id]) for row in page if row.settlement_id in utrs]
            if len(rows) >= _COPY_ROWS:
                await run.db.copy_records_to_table("reported", records=rows)
                rows = []
    await run.db.copy_records_to_table("reported", records=rows)


async def sort_out(run: Run) -> None:
    """Call it once the reversals have been traced."""
    run.step = "sorting out the report"
    await run.db.execute(_SORT_OUT)


async def _list_settlements(run: Run) -> None:
    staging = Staging(run)
    async for page in run.gateway.created_between(Settlement, run.horizon_s, run.to_s):
        await staging.add_own_settlements(page)
    for id_, amount_paise, status in await run.db.fetch(_UNLISTED, run.horizon_s):
        if settlement := await run.gateway.fetch(Settlement, id_):
            await staging.add_own_settlements([settlement])
        else:
            ours = f"{rupees(amount_paise)}, {status}"
            await note(run, [finding("settlement_missing_at_gateway", id_, ours, NOTHING, settlement_id=id_)])


def _staged(row: ReportRow, utr: str) -> tuple[object, ...]:
    row_type = _TYPES.get(row.entity_id.partition("_")[0]) or ("adjustment" if row.type == "adjustment" else "other")
    is_adjustment = row_type == "adjustment"
    return (
        row.entity_id,
        row.settlement_id,
        row_type,
        row.credit - row.debit,
        row.fee or 0,
        row.settlement_utr if row.settlement_utr and utr and row.settlement_utr != utr else None,
        (row.order_id if row_type == "payment" else row.payment_id) or None,
        row.dispute_id or None if is_adjustment else None,
        safe_text(row.description) if is_adjustment and row.description else None,
    )
