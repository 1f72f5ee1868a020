"""Stages what the books hold, in the table `ours`: states from snapshots, and fees from postings."""

from collections.abc import Collection

from splitroute_ledger.reconciliation.run import Run
from splitroute_ledger.reconciliation.sides import COLUMNS

# Whatever a key that `has_changed` holds must be found at Razorpay. Another's is compared only if it was listed.
TABLES = f"""
CREATE TEMPORARY TABLE ours ({COLUMNS}, key text COLLATE "C");
CREATE TEMPORARY TABLE scope (key text COLLATE "C", has_changed boolean);
"""

_CHOOSE = """
INSERT INTO scope
SELECT key, bool_or(has_changed) FROM (
    SELECT key, true FROM orders WHERE updated_at >= to_timestamp($1)
    UNION ALL SELECT key, false FROM theirs
    UNION ALL SELECT key, type = 'adjustment' FROM report
    UNION ALL SELECT key, false FROM unsettled
    UNION ALL SELECT key, false FROM events WHERE name ^@ 'payout_' AND at >= to_timestamp($1)
    UNION ALL SELECT key, false FROM findings WHERE state IN ('waiting', 'open')
) AS wanted (key, has_changed)
WHERE key IS NOT NULL GROUP BY key
"""
# Each payment that an order sees captured is announced by exactly one of these.
_CAPTURES = """
    'payment_captured', 'duplicate_capture', 'late_capture_on_canceled_order', 'tip_added',
    'payment_amount_mismatch', 'payment_already_refunded'
"""
_FEE = """
    LEFT JOIN postings fee ON (fee.key, fee.sequence, fee.account) = (event.key, event.sequence, 'gateway_fees')
"""
_OF_ORDERS = rf"""
WITH told AS (
    SELECT event.key, reference AS id, date_part('epoch', max(event.at))::bigint AS at_s,
        max(event.amount_paise) FILTER (WHERE name IN ({_CAPTURES})) AS captured_paise,
        coalesce(sum(fee.amount_paise), 0) AS fee_paise,
        max(event.sequence) FILTER (WHERE name IN ('refund_processed', 'possible_double_refund'))
            > coalesce(max(event.sequence) FILTER (WHERE name = 'refund_failed'), 0) AS is_refunded
    FROM events event {_FEE}
    WHERE event.key {{keys}} AND reference <> '' AND NOT reference ^@ 'order_' AND strpos(event.key, '/') = 0
    GROUP BY 1, 2
), shown AS (
    SELECT key, coalesce(razorpay_transfer_id, razorpay_refund_id, id) COLLATE "C" AS id,
        CASE WHEN razorpay_transfer_id IS NOT NULL THEN 'transfer'
            WHEN razorpay_refund_id IS NOT NULL THEN 'refund' ELSE 'dispute' END AS type,
        status, amount_paise, coalesce(reversed_paise, deducted_paise, 0) AS returned_paise,
        coalesce(linked_account_id, razorpay_payment_id) AS party
    FROM snapshots,
        json_to_record(replace(snapshot, '\u0000', '\ufffd')::json)
            lists (transfers jsonb, refunds jsonb, disputes jsonb),
        jsonb_to_recordset(transfers || refunds || coalesce(disputes, '[]')) item (
            razorpay_transfer_id text, razorpay_refund_id text, id text, status text, amount_paise bigint,
            reversed_paise bigint, deducted_paise bigint, linked_account_id text, razorpay_payment_id text
        )
    WHERE key {{keys}} AND strpos(key, '/') = 0
)
INSERT INTO ours
SELECT id, coalesce(type, 'payment'),
    CASE WHEN type IS NULL THEN 'captured'
        WHEN status = 'created' THEN 'pending'
        WHEN status IN ('on_hold', 'released', 'reversed', 'success') THEN 'processed'
        WHEN status = 'manually_refunded' THEN CASE WHEN is_refunded THEN 'processed' ELSE 'failed' END
        ELSE status END,
    coalesce(amount_paise, captured_paise), coalesce(fee_paise, 0), coalesce(returned_paise, 0),
    status IS NOT DISTINCT FROM 'on_hold', coalesce(party, ''), coalesce(at_s, 0), key
FROM shown FULL JOIN told USING (key, id)
WHERE id IS NOT NULL AND (type IS NOT NULL OR captured_paise IS NOT NULL)
"""
_OF_PAYEES = f"""
INSERT INTO ours
SELECT reference, 'payout',
    CASE (array_agg(details->>'status' ORDER BY event.sequence DESC))[1]
        WHEN 'paid' THEN 'processed' WHEN 'failed' THEN 'failed' ELSE 'pending' END,
    max(event.amount_paise), coalesce(sum(fee.amount_paise), 0), max((details->>'returned_paise')::bigint), false,
    coalesce((SELECT razorpay_account_id FROM payees WHERE key = event.key), ''),
    date_part('epoch', max(event.at)), event.key
FROM events event {_FEE}
WHERE event.name ^@ 'payout_' AND reference <> '' AND details ? 'status' AND event.key {{keys}}
GROUP BY event.key, reference
"""


async def load(run: Run) -> None:
    run.step = "reading the books"
    await run.db.execute(_CHOOSE, run.from_s)
    await run.db.execute("ANALYZE scope")
    for statement in (_OF_ORDERS, _OF_PAYEES):
        await run.db.execute(statement.format(keys="IN (SELECT key FROM scope)"))
    await run.db.execute("CREATE INDEX ON ours (id); CREATE INDEX ON ours (key); ANALYZE ours")


async def reload(run: Run, keys: Collection[str]) -> None:
    await run.db.execute("DELETE FROM ours WHERE key = ANY($1::text[])", list(keys))
    for statement in (_OF_ORDERS, _OF_PAYEES):
        await run.db.execute(statement.format(keys="= ANY($1::text[])"), list(keys))
