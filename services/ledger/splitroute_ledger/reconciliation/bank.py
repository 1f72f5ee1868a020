"""Stores settlements as Razorpay now shows them, and finds what has not reached a bank as it should."""

from splitroute_common.rupees import ist, rupees
from splitroute_ledger.reconciliation.differences import NOTHING
from splitroute_ledger.reconciliation.findings import Finding, finding, note
from splitroute_ledger.reconciliation.gateway import DAY_S
from splitroute_ledger.reconciliation.run import Run

_FIRST = """
CASE WHEN settlements.status = 'processed' THEN coalesce(settlements.announced_{0}, {1}) END
"""
_KEEP = f"""
INSERT INTO settlements (id, status, amount_paise, utr, received_at, recipient, created_at)
SELECT id, status, amount_paise, utr, now(), recipient, to_timestamp(at_s) FROM their_settlements theirs
WHERE NOT EXISTS (
    SELECT FROM settlements WHERE id = theirs.id
        AND (status, amount_paise, utr, recipient) = (theirs.status, theirs.amount_paise, theirs.utr, theirs.recipient)
)
ORDER BY id
ON CONFLICT (id) DO UPDATE SET status = excluded.status, amount_paise = excluded.amount_paise, utr = excluded.utr,
    recipient = excluded.recipient, created_at = excluded.created_at,
    announced_paise = {_FIRST.format("paise", "settlements.amount_paise")},
    announced_utr = {_FIRST.format("utr", "nullif(settlements.utr, '')")}
"""
_PAYEE = "(SELECT min(key) FROM payees WHERE razorpay_account_id = {} AND {} <> '')"
_RETOLD = f"""
SELECT kept.*, at_s, {_PAYEE.format("kept.recipient", "kept.recipient")} AS key
FROM settlements kept JOIN their_settlements USING (id)
WHERE kept.status = 'processed'
    AND (announced_paise <> kept.amount_paise OR announced_utr <> kept.utr OR kept.utr = '')
"""
_FAILED = f"""
SELECT id, amount_paise, recipient, {_PAYEE.format("recipient", "recipient")} FROM settlements failed
WHERE status = 'failed' AND recipient IS NOT NULL AND NOT EXISTS (
    SELECT FROM settlements
    WHERE recipient = failed.recipient AND created_at >= failed.created_at AND status = 'processed'
)
"""
_FIND_UNSETTLED = """
CREATE TEMPORARY TABLE on_its_way AS
SELECT * FROM ours WHERE type = 'payment' AND NOT EXISTS (
    SELECT FROM settlement_rows JOIN settlements ON settlements.id = settlement_id
    WHERE entity_id = ours.id AND status = 'processed'
)
UNION ALL
SELECT * FROM ours WHERE type IN ('transfer', 'payout') AND status = 'processed' AND amount_paise > returned_paise
    AND NOT EXISTS (SELECT FROM transfer_settlements WHERE transfer_id = ours.id)
UNION ALL
SELECT * FROM ours WHERE (type = 'dispute' AND status NOT IN ('won', 'lost', 'closed'))
    OR (type IN ('refund', 'payout') AND status = 'pending');
ANALYZE on_its_way;
DELETE FROM unsettled WHERE NOT EXISTS (SELECT FROM on_its_way WHERE id = entity_id);
INSERT INTO unsettled SELECT id, key FROM on_its_way ON CONFLICT DO NOTHING;
"""
# One finding for each account, since one cause holds up all of its money.
_OVERDUE = f"""
SELECT party, {_PAYEE.format("party", "party")}, count(*), sum(amount_paise - returned_paise)::bigint, min(at_s),
    (array_agg(id ORDER BY at_s, id))[1]
FROM on_its_way
WHERE status IN ('captured', 'processed') AND NOT on_hold AND at_s < $1
    AND NOT EXISTS (SELECT FROM found WHERE entity_id = id AND state <> 'recovered')
GROUP BY party
"""


async def keep_settlements(run: Run) -> None:
    await run.db.execute(f"{_KEEP}; ANALYZE settlements")


async def check(run: Run) -> None:
    run.step = "looking for what is overdue"
    async for rows in run.batches(_RETOLD):
        for row in rows:
            id_, amount, about = row["id"], rupees(row["amount_paise"]), {"key": row["key"], "settlement_id": row["id"]}
            if row["announced_paise"] not in (None, row["amount_paise"]):
                await note(run, [finding("settlement_amount", id_, rupees(row["announced_paise"]), amount, **about)])
            if not row["utr"]:
                is_early = run.is_recent(row["at_s"] + DAY_S)
                await note(run, [finding("settlement_without_utr", id_, amount, NOTHING, is_early=is_early, **about)])
            elif row["announced_utr"] not in (None, row["utr"]):
                await note(run, [finding("settlement_utr", id_, row["announced_utr"], row["utr"], **about)])
    async for rows in run.batches(_FAILED):
        await note(run, (_failed(*row) for row in rows))
    await run.db.execute(_FIND_UNSETTLED)
    async for rows in run.batches(_OVERDUE, run.now_s - run.settings.settlement_overdue_days * DAY_S):
        await note(run, (_overdue(*row) for row in rows))


def _failed(settlement_id: str, amount_paise: int, recipient: str, key: str | None) -> Finding:
    kind = "recipient_settlement_failed" if recipient else "settlement_failed"
    return finding(kind, settlement_id, rupees(amount_paise), "failed", key=key, settlement_id=settlement_id)


def _overdue(account_id: str, key: str | None, count: int, paise: int, since_s: int, oldest_id: str) -> Finding:
    kind, step = ("transfers_overdue", "released") if account_id else ("payments_overdue", "captured")
    ours, detail = f"{oldest_id}, {step} by {ist(since_s * 1000)},", f"{count:,}, for {rupees(paise)}"
    return finding(kind, account_id or "platform", ours, "in no settlement", key=key, detail=detail)
