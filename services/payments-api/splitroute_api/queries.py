"""What the service asks of PostgreSQL."""

import asyncpg

from splitroute_common.database import DatabaseUnavailable

# Wrong credentials or tables not yet migrated leave a caller where an outage does.
DATABASE_FAILURES = (DatabaseUnavailable, asyncpg.PostgresError)

# One statement, so that the order and its timeline are from the same moment. PostgreSQL writes the JSON.
# The subquery hides the number of keys. Knowing it, PostgreSQL would plan each small batch anew.
ORDERS_WITH_TIMELINES = """
SELECT s.key, s.snapshot, array_to_json(ARRAY(
    SELECT entry FROM (
        SELECT e.sequence, e.name, to_char(e.at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') AS at,
               e.amount_paise, e.reference, e.alert, e.details, coalesce(booked.lines, '[]') AS postings
        FROM events e
        LEFT JOIN (
            SELECT p.sequence, array_to_json(array_agg(posting ORDER BY p.line)) AS lines
            FROM postings p, LATERAL (SELECT p.account, p.party, p.amount_paise) posting
            WHERE p.key = s.key
            GROUP BY p.sequence
        ) booked USING (sequence)
        WHERE e.key = s.key
    ) entry
    ORDER BY entry.sequence
))::text AS timeline, array_to_json(ARRAY(
    SELECT paid FROM (
        SELECT transfer_id AS razorpay_transfer_id, settlement_id, utr,
            to_char(settled_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') AS settled_at
        FROM transfer_settlements WHERE key = s.key
    ) paid
    ORDER BY paid.settled_at, paid.razorpay_transfer_id
))::text AS settlements
FROM unnest((SELECT $1::text[])) wanted, LATERAL (SELECT key, snapshot FROM snapshots WHERE key = wanted OFFSET 0) s
"""

# A balance is in the payee's favour.
PAYEE_BALANCE = """
SELECT coalesce(sum(credit_paise - debit_paise) FILTER (WHERE account <> 'payouts_in_transit'), 0)::bigint
        AS balance_paise,
    coalesce(sum(debit_paise - credit_paise) FILTER (WHERE account = 'cash_collected'), 0)::bigint AS cash_held_paise,
    coalesce(sum(credit_paise - debit_paise) FILTER (WHERE account = 'payouts_in_transit'), 0)::bigint
        AS in_transit_paise
FROM balances WHERE account IN ('payables', 'cash_collected', 'payouts_in_transit') AND party = {party}
"""

OWNER_OF_GATEWAY_ID = "SELECT key FROM gateway_ids WHERE gateway_id = $1"

# The update changes nothing. It makes the statement return the holder of an earlier claim.
CLAIM_ADOPTION = """
INSERT INTO adoption_claims (razorpay_order_id, key) VALUES ($1, $2)
ON CONFLICT (razorpay_order_id) DO UPDATE SET key = adoption_claims.key
RETURNING key
"""

DROP_ADOPTION_CLAIM = "DELETE FROM adoption_claims WHERE razorpay_order_id = $1 AND key = $2"

KEY_AFTER_ROWS = "SELECT key FROM snapshots WHERE key >= $1 ORDER BY key OFFSET $2 LIMIT 1"

# A tilde sorts after every key. `OFFSET 0` has each snapshot parsed once.
UNANSWERED_ORDERS = """
SELECT key
FROM snapshots, LATERAL (SELECT snapshot::jsonb AS shown OFFSET 0) parsed
WHERE key >= $1 AND key < coalesce($2, '~')
    AND shown->>'order_status' IN ('processing', 'handover', 'picked_up', 'delivered')
    AND shown->>'answer' IS NULL
    AND (shown->>'paid_at')::timestamptz < $3
ORDER BY key LIMIT $4
"""

UNMATCHED_WEBHOOKS = """
SELECT digest, event_id, event, received_at, owner_ids, is_foreign
FROM unmatched_webhooks
WHERE routed_at IS NULL AND (received_at, digest) <= ($2, $3) AND is_foreign = coalesce($4, is_foreign)
ORDER BY received_at DESC, digest DESC LIMIT $1
"""

_SUMS = """
    sum(debit_paise)::bigint AS debit_paise, sum(credit_paise)::bigint AS credit_paise,
    sum(debit_paise - credit_paise)::bigint AS balance_paise
"""

BALANCES_BY_ACCOUNT = f"SELECT account, {_SUMS} FROM daily_balances GROUP BY account ORDER BY account"

BALANCES_BY_PARTY = f"""
SELECT party, {_SUMS} FROM balances WHERE account = $1 AND party >= $2 GROUP BY party ORDER BY party LIMIT $3
"""


ALERTS_FROM = """
SELECT id, name, key, at, message FROM alerts WHERE (at, id) <= ($2, $3) ORDER BY at DESC, id DESC LIMIT $1
"""
