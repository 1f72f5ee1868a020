"""A payee's statement. Its figures come from postings, so those of a closed period never change.

What a payee makes from an order is what was released to it, plus what was put on its balance. The name of each
event says which part of that it was: the share, a refund, a dispute or something added.
"""

from datetime import date

from splitroute_api.reports.report import Report, credited, money, one_row, snapshot_of

_FROM_THE_SHARE = ("commission", "gst_on_commission", "tds")
_AFTERWARDS = ("refunds", "disputes", "undelivered", "tips_and_compensation")
_FIGURES = ("gross", *_FROM_THE_SHARE, *_AFTERWARDS, "net", "released", "to_balance", "cash", "paid_out", "settled")
_OF_THE_BALANCE = "party = $3 AND party <> '' AND account IN ('payables', 'cash_collected')"

# Every event that posted to the payee, at any time, on a key that did so on the step's day.
_EVENTS = f"""
    SELECT keys.key, sums.*, e.name, e.reference, e.details, strpos(keys.key, '/') = 0 AS is_order,
        CASE WHEN strpos(keys.key, '/') > 0 THEN 0
            WHEN e.name ^@ 'transfer_released' THEN unheld
            -- Nothing leaves the hold when a transfer is reversed after its release.
            WHEN e.name ^@ 'transfer_reversed' AND unheld = 0 AND to_balance = e.amount_paise THEN -to_balance
            ELSE 0 END AS released,
        CASE WHEN strpos(keys.key, '/') > 0 THEN 'balance'
            WHEN e.name = 'partial_refund_requested' THEN 'refunds'
            WHEN e.name ^@ 'dispute_' OR e.name = 'payment_disputed' THEN 'disputes'
            WHEN e.name IN ('tip_added', 'payee_compensated') THEN 'tips_and_compensation'
            WHEN e.name = 'order_closed_undelivered' AND $3 ^@ (e.details->>'borne_by') THEN 'undelivered'
            ELSE 'share' END AS part
    FROM (SELECT DISTINCT key FROM postings WHERE party = $3 AND party <> '' AND day = step.day) keys,
    LATERAL (
        SELECT sequence, day, {credited("payables")} AS to_balance, {credited("cash_collected")} AS cash,
            {credited("transfers_held")} AS unheld, {credited("payouts_in_transit")} AS in_transit,
            {credited("commission")} AS commission, {credited("gst_on_commission")} AS gst_on_commission,
            {credited("tds_payable")} AS tds
        FROM (SELECT * FROM postings WHERE key = keys.key OFFSET 0) lines WHERE party = $3 GROUP BY sequence, day
    ) sums {one_row("events", "key = keys.key AND sequence = sums.sequence", "e")}
"""

# A refund from before the share was earned is posted with the share, so only the order's snapshot tells them apart.
_BORNE_BY_THE_PAYEE = f"""
    SELECT coalesce(sum((refund->>(rtrim(split_part($3, '/', 1), 's') || '_paise'))::bigint), 0)
    FROM ({snapshot_of("placed.key")}) latest, jsonb_array_elements(shown->'partial_refunds') refund
"""
# If refunds took all of a share, only its commission and tax are ever posted, and so they date it.
_NOTHING_IS_LEFT = f"""
    SELECT FROM ({snapshot_of("placed.key")}) latest, jsonb_array_elements(shown->'shares') share
    WHERE share->>'payee' = $3 AND share->'deducted_paise' = share->'amount_paise'
"""
_SORTED = f"""
    SELECT *, released + to_balance AS made,
        CASE WHEN name ^@ 'payout_' THEN -to_balance - in_transit ELSE 0 END AS paid_out,
        CASE WHEN sequence = coalesce(
                min(sequence) FILTER (WHERE part = 'share' AND released + to_balance <> 0) OVER same_key,
                min(sequence) FILTER (WHERE commission + tds <> 0) OVER same_key
            )
            AND EXISTS (SELECT FROM events WHERE key = placed.key AND name = 'partial_refund_requested' OFFSET 0)
            AND (released + to_balance <> 0 OR EXISTS ({_NOTHING_IS_LEFT} OFFSET 0))
        THEN ({_BORNE_BY_THE_PAYEE}) + coalesce(sum(to_balance) FILTER (WHERE part = 'refunds') OVER same_key, 0)
        ELSE 0 END AS refunded_early
    FROM ({_EVENTS}) placed WINDOW same_key AS (PARTITION BY key)
"""


def _made(part: str) -> str:
    return f"coalesce(sum(made) FILTER (WHERE part = '{part}'), 0)"


# A day's rows: one for each order, and one for each of the payee's own events.
_LINES = f"""
    SELECT sorted.key, CASE WHEN is_order THEN 0 ELSE sequence END AS place,
        min(CASE WHEN is_order THEN 'order' ELSE name END) AS kind,
        min(CASE WHEN is_order THEN sorted.key ELSE details->>'run_id' END) AS id,
        min(details->>'reason') FILTER (WHERE NOT is_order AND $4) AS note,
        {_made("share")} + sum(refunded_early)
            + coalesce(sum(commission + gst_on_commission + tds) FILTER (WHERE is_order), 0) AS gross,
        {", ".join(f"-sum({name}) AS {name}" for name in _FROM_THE_SHARE)},
        {_made("refunds")} - sum(refunded_early) AS refunds,
        {", ".join(f"{_made(part)} AS {part}" for part in _AFTERWARDS[1:])},
        coalesce(sum(made) FILTER (WHERE is_order OR tds <> 0), 0) AS net,
        sum(released) AS released, sum(to_balance) AS to_balance, sum(cash) AS cash, sum(paid_out) AS paid_out,
        coalesce(sum(released + paid_out) FILTER (WHERE coalesce(bank.utr, nullif(details->>'utr', '')) IS NOT NULL), 0)
            AS settled,
        max(bank.settled_at) AS settled_at,
        string_agg(DISTINCT nullif(coalesce(bank.utr, details->>'utr'), ''), ' ') AS utr
    FROM ({_SORTED}) sorted
        {one_row("transfer_settlements", "transfer_id = reference AND released + paid_out <> 0", "bank")}
    WHERE day = step.day AND name IS DISTINCT FROM 'cash_netted'
    GROUP BY 1, 2
"""

# The opening balance, each day on which anything was posted, and the closing balance.
_STEPS = """
    SELECT $1::date AS day, 0 AS section
    UNION SELECT day, 1 FROM daily_balances WHERE day BETWEEN greatest($1, @day) AND $2
    UNION SELECT $2, 2 ORDER BY day, section
"""
_OF_A_STEP = f"""
    SELECT *, to_balance + cash AS change FROM ({_LINES}) lines
    WHERE section = 1 AND ({" OR ".join(f"{name} <> 0" for name in _FIGURES)})
    UNION ALL
    SELECT '', 0, CASE section WHEN 0 THEN 'opening_balance' ELSE 'closing_balance' END, NULL, NULL,
        {", ".join("NULL" for _ in _FIGURES)}, NULL, NULL,
        (SELECT coalesce(-sum(amount_paise), 0) FROM postings WHERE {_OF_THE_BALANCE} AND day < step.day + section / 2)
    WHERE section <> 1
"""

# $3 is the payee, and $4 whether to show the reasons that staff gave. The closing balance is read from the books.
# A cursor carries the balance, which the next page would otherwise add up from the payee's first day.
STATEMENT = Report(
    "statement",
    f"""
    SELECT day, section, lines.*, placed.number,
        CASE WHEN section = 2 THEN change ELSE @balance + sum(change) OVER so_far END AS balance
    FROM ({_STEPS}) step, LATERAL ({_OF_A_STEP} OFFSET 0) lines {one_row("orders", "key = lines.key", "placed")}
    WHERE (day, section) >= (@day, @section) AND (day, section, place, lines.key) > (@day, @section, @place, @key)
    WINDOW so_far AS (ORDER BY day, section, place, lines.key ROWS UNBOUNDED PRECEDING)
    """,
    {"day": "day", "kind": "text", "id": "text", "number": "text", **money(*_FIGURES, "balance")}
    | {"settled_at": "time", "utr": "text", "note": "text"},
    {"day": date, "section": int, "place": int, "key": str},
    carried=("balance",),
)
