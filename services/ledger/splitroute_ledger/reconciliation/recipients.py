"""Follows each transfer to the settlement that paid it into the payee's bank."""

from splitroute_common.rupees import rupees
from splitroute_ledger.reconciliation.findings import finding, note
from splitroute_ledger.reconciliation.gateway import DAY_S
from splitroute_ledger.reconciliation.run import Run
from splitroute_ledger.reconciliation.theirs import Staging

# For this long a settlement is read again, however old its transfers are.
_MAY_BOUNCE_S = 3 * DAY_S

_ADD_UP = """
DROP TABLE IF EXISTS pg_temp.paid;
CREATE TEMPORARY TABLE paid AS
SELECT settlement_id AS id, sum(amount_paise)::bigint AS gross_paise,
    sum(amount_paise - returned_paise)::bigint AS net_paise,
    coalesce(sum(amount_paise - returned_paise) FILTER (WHERE key IS NOT NULL), 0) AS own_paise
FROM theirs WHERE settlement_id IS NOT NULL GROUP BY 1 HAVING bool_or(key IS NOT NULL);
ANALYZE paid, their_settlements;
"""
_IN_QUESTION = """
SELECT settlement_id FROM findings JOIN settlements ON settlements.id = settlement_id
WHERE state IN ('waiting', 'open') AND recipient <> '' AND status = 'processed'
"""
# Some of a settlement's transfers can be older than the days that were read, or have been fetched without it.
_TO_LIST_WHOLE = f"""
CREATE TEMPORARY TABLE whole AS
SELECT id FROM paid LEFT JOIN their_settlements theirs USING (id) LEFT JOIN settlements kept USING (id)
WHERE CASE WHEN theirs.id IS NULL THEN kept.own_paise IS NULL
    ELSE net_paise <> theirs.amount_paise AND (kept.own_paise IS NULL OR kept.amount_paise <> theirs.amount_paise) END
UNION SELECT kept.settlement_id FROM transfer_settlements kept JOIN theirs ON id = transfer_id
    WHERE theirs.settlement_id IS DISTINCT FROM kept.settlement_id
UNION {_IN_QUESTION}
UNION SELECT id FROM settlements
    WHERE recipient <> '' AND status = 'processed' AND created_at > to_timestamp($1)
        AND NOT EXISTS (SELECT FROM their_settlements WHERE id = settlements.id)
"""
_FORGET_MEMBERS = """
UPDATE theirs SET settlement_id = NULL WHERE settlement_id IN (TABLE whole);
DELETE FROM their_settlements WHERE id IN (TABLE whole);
"""
_DROP_FOREIGN = """
DELETE FROM their_settlements theirs WHERE recipient <> '' AND NOT EXISTS (SELECT FROM paid WHERE id = theirs.id)
"""
# Razorpay has no call that reads a linked account's settlement. One that fails gives its transfers up to the next.
_FAIL = """
UPDATE settlements SET status = 'failed'
WHERE id IN (TABLE whole) AND recipient <> '' AND NOT EXISTS (SELECT FROM their_settlements WHERE id = settlements.id);
DELETE FROM transfer_settlements
WHERE settlement_id IN (SELECT id FROM settlements WHERE status = 'failed' AND recipient <> '');
DELETE FROM transfer_settlements kept USING theirs
WHERE kept.settlement_id IN (TABLE whole) AND id = transfer_id
    AND theirs.settlement_id IS DISTINCT FROM kept.settlement_id;
"""
_KEEP_TRANSFERS = """
INSERT INTO transfer_settlements
SELECT theirs.id, key, party, settlement_id, utr, created_at
FROM theirs JOIN settlements ON settlements.id = settlement_id
WHERE key IS NOT NULL AND settlements.status = 'processed'
    AND NOT EXISTS (SELECT FROM transfer_settlements WHERE transfer_id = theirs.id)
ORDER BY key, theirs.id;
ANALYZE transfer_settlements;
UPDATE transfer_settlements kept SET utr = theirs.utr FROM their_settlements theirs
WHERE id = settlement_id AND kept.utr <> theirs.utr;
"""
# Reversing a transfer that was already settled takes the money from a later settlement.
_TAKEN_BACK_LATER = """
SELECT coalesce(sum(amount_paise), 0) FROM reversals
WHERE recipient = theirs.recipient AND (
    EXISTS (SELECT FROM transfer_settlements WHERE transfer_id = reversals.transfer_id)
    OR NOT EXISTS (SELECT FROM gateway_ids WHERE gateway_id = transfer_id)
)
"""
_CHECK = f"""
CREATE TEMPORARY TABLE checked AS
SELECT id, recipient, at_s, amount_paise, net_paise, own_paise, CASE WHEN amount_paise >= net_paise
    THEN amount_paise <= gross_paise ELSE net_paise - amount_paise <= ({_TAKEN_BACK_LATER}) END AS adds_up
FROM paid JOIN their_settlements theirs USING (id)
WHERE status = 'processed' AND (amount_paise = net_paise OR id IN (TABLE whole));
UPDATE settlements SET own_paise = CASE WHEN adds_up THEN least(checked.own_paise, checked.amount_paise) END
FROM checked WHERE checked.id = settlements.id AND adds_up = (settlements.own_paise IS NULL);
"""
_WRONG_TOTALS = """
SELECT id, (SELECT min(key) FROM payees WHERE razorpay_account_id = recipient), at_s, net_paise, amount_paise
FROM checked WHERE NOT adds_up
"""


async def read_settlements(run: Run) -> None:
    """Leaves in `their_settlements` only those that paid a transfer of ours."""
    run.step = "reading the payees' settlements"
    await run.db.execute(_ADD_UP)
    await run.db.execute(_TO_LIST_WHOLE, run.now_s - _MAY_BOUNCE_S)
    if await run.db.fetchval("SELECT EXISTS (TABLE whole)"):
        await run.db.execute(f"ANALYZE whole; {_FORGET_MEMBERS}")
        staging = Staging(run)
        async for settlements in run.batches("TABLE whole"):
            for (settlement_id,) in settlements:
                async for page in run.gateway.paid_by(settlement_id):
                    await staging.add(page)
        await staging.absorb()
        await run.db.execute(_ADD_UP)
    await run.db.execute(_DROP_FOREIGN)


async def check(run: Run) -> None:
    """Call it once the settlements are stored."""
    run.step = "checking the payees' settlements"
    for statements in (_FAIL, _KEEP_TRANSFERS, _CHECK):
        await run.db.execute(statements)
    async for rows in run.batches(_WRONG_TOTALS):
        for id_, key, at_s, net_paise, amount_paise in rows:
            amounts, kind = (rupees(net_paise), rupees(amount_paise)), "recipient_settlement_total"
            await note(run, [finding(kind, id_, *amounts, key=key, settlement_id=id_, is_early=run.is_recent(at_s))])
