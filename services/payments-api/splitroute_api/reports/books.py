"""The journal, the trial balance, and each order's margin."""

from datetime import date, datetime

from splitroute_api.reports.report import PERIOD, Report, credited, money, one_row

# With no WITH, PostgreSQL sees that the index gives days in order, and a page reads one day and not the whole period.
JOURNAL = Report(
    "journal",
    """
    SELECT day, p.at, p.key, p.sequence, line, e.name AS event, e.reference, account, party,
        nullif(greatest(p.amount_paise, 0), 0) AS debit, nullif(greatest(-p.amount_paise, 0), 0) AS credit
    FROM postings p
        LEFT JOIN LATERAL (SELECT name, reference FROM events WHERE key = p.key AND sequence = p.sequence OFFSET 0) e
        ON true
    WHERE day BETWEEN $1 AND $2
    """,
    {
        "day": "day",
        "at": "time",
        "key": "text",
        "sequence": "count",
        "event": "text",
        "reference": "text",
        "account": "text",
        "party": "text",
        **money("debit", "credit"),
    },
    {"day": date, "at": datetime, "key": str, "sequence": int, "line": int},
)

_SUMS = money("opening", "debit", "credit", "balance")

TRIAL_BALANCE = Report(
    "trial-balance",
    f"""{PERIOD}
    SELECT account, coalesce(sum(debit_paise - credit_paise) FILTER (WHERE day < $1), 0) AS opening,
        coalesce(sum(debit_paise) FILTER (WHERE day >= $1), 0) AS debit,
        coalesce(sum(credit_paise) FILTER (WHERE day >= $1), 0) AS credit,
        sum(debit_paise - credit_paise) AS balance
    FROM daily_balances WHERE day <= $2 GROUP BY account
    """,
    {"account": "text", **_SUMS},
    {"account": str},
)

# Worked back from the running totals, so that a recent period does not read the years before it.
BALANCES = Report(
    "balances",
    f"""{PERIOD}
    SELECT account, party, sum(balance - debit + credit) AS opening, sum(debit) AS debit, sum(credit) AS credit,
        sum(balance) AS balance
    FROM (
        SELECT account, party, 0 AS debit, 0 AS credit, debit_paise - credit_paise AS balance FROM balances
        UNION ALL
        SELECT account, party, greatest(amount_paise, 0) * (day <= $2)::int,
            greatest(-amount_paise, 0) * (day <= $2)::int, -amount_paise * (day > $2)::int
        FROM postings WHERE day >= $1
    ) parts
    GROUP BY account, party HAVING sum(debit + credit) <> 0 OR sum(balance) <> 0
    """,
    {"account": "text", "party": "text", **_SUMS},
    {"account": str, "party": str},
)

INCOME = ("platform_fees", "delivery_margin", "commission", "cancellation_charges")
COSTS = (
    *("gateway_fees", "platform_discounts", "refund_costs", "compensations"),
    *("dispute_losses", "outside_refunds", "undelivered_losses"),
)

MARGINS = Report(
    "margins",
    f"""{PERIOD}
    SELECT sums.*, placed.number, placed.restaurant_id, placed.total_paise AS order_total
    FROM (
        SELECT key AS order_id, min(day) AS day, -sum(amount_paise) AS margin,
            {", ".join(f"{credited(account)} AS {account}" for account in INCOME + COSTS)}
        FROM postings WHERE day BETWEEN $1 AND $2 AND account IN {INCOME + COSTS} AND strpos(key, '/') = 0
        GROUP BY key
    ) sums {one_row("orders", "key = order_id", "placed")}
    """,
    {
        "order_id": "text",
        "number": "text",
        "restaurant_id": "text",
        "day": "day",
        **money("order_total", *INCOME, *COSTS, "margin"),
    },
    {"order_id": str},
)
