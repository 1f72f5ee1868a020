"""A payee's statement. Its figures come from postings, so those of a closed period never change.

What a payee makes from an order is what was released to it, plus what was put on its balance. The name of each
event says which part of that it was: the share, a refund, a dispute or something added.
"""

from datetime import date

from splitroute_api.reports.report import PERIOD, Report, credited, money, one_row, snapshot_of

_FROM_THE_SHARE = ("commission", "gst_on_commission", "tds")
_AFTERWARDS = ("refunds", "disputes", "undelivered", "tips_and_compensation")
_FIGURES = ("gross", *_FROM_THE_SHARE, *_AFTERWARDS, "net", "released", "to_balance", "cash", "paid_out", "settled")
_OF_THE_BALANCE = "party = $3 AND party <> '' AND account IN ('payables', 'cash_collected')"

# Every event that posted to the payee, at any time, on a key that did so in the period.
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
    FROM (SELECT DISTINCT key FROM postings WHERE party = $3 AND party <> '' AND day BETWEEN $1 AND $2) keys,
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
_SORTED = f"""
    SELECT *, released + to_balance AS made,
        CASE WHEN name ^@ 'payout_' THEN -to_balance - in_transit ELSE 0 END AS paid_out,
        CASE WHEN sequence = min(sequence) FILTER (WHERE part = 'share' AND released + to_balance <> 0) OVER same_key
            AND EXISTS (SELECT FROM events WHERE key = placed.key AND name = 'partial_refund_requested' OFFSET 0)
        THEN ({_BORNE_BY_THE_PAYEE}) + coalesce(sum(to_balance) FILTER (WHERE part = 'refunds') OVER same_key, 0)
        ELSE 0 END AS refunded_early
    FROM ({_EVENTS}) placed WINDOW same_key AS (PARTITION BY key)
"""


def _made(part: str) -> str:
    return f"coalesce(sum(made) FILTER (WHERE part = '{part}'), 0)"


# One row for each order and day, and one for each of the payee's own events.
_LINES = f"""
    SELECT day, 1 AS section, sorted.key,
        CASE WHEN is_order THEN 0 ELSE sequence END AS place,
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
    WHERE day BETWEEN $1 AND $2 AND name IS DISTINCT FROM 'cash_netted'
    GROUP BY day, sorted.key, 4
"""


def _balance_row(section: int, kind: str, day: str, days: str) -> str:
    return f"""
        SELECT {day}, {section}, '', 0, '{kind}', NULL, NULL, {", ".join("NULL" for _ in _FIGURES)}, NULL, NULL, NULL,
            coalesce(-sum(amount_paise), 0)
        FROM postings WHERE {_OF_THE_BALANCE} AND {days}
    """


# $3 is the payee, and $4 whether to show the reasons that staff gave. The closing balance is read from the books.
STATEMENT = Report(
    "statement",
    f"""{PERIOD}
    SELECT day, section, lines.key, place, kind, id, note, {", ".join(_FIGURES)}, settled_at, utr, placed.number,
        (SELECT coalesce(-sum(amount_paise), 0) FROM postings WHERE {_OF_THE_BALANCE} AND day < $1)
            + sum(to_balance + cash) OVER (ORDER BY day, place, lines.key) AS balance
    FROM ({_LINES}) lines {one_row("orders", "key = lines.key", "placed")}
    WHERE {" OR ".join(f"{name} <> 0" for name in _FIGURES)}
    UNION ALL {_balance_row(0, "opening_balance", "$1", "day < $1")}
    UNION ALL {_balance_row(2, "closing_balance", "$2", "day <= $2")}
    """,
    {"day": "day", "kind": "text", "id": "text", "number": "text", **money(*_FIGURES, "balance")}
    | {"settled_at": "time", "utr": "text", "note": "text"},
    {"day": date, "section": int, "place": int, "key": str},
)
