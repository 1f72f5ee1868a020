"""The journal, the trial balance, and each order's margin."""

from datetime import date, datetime

from splitroute_api.http.paging import AS_NEEDED
from splitroute_api.reports.report import Report, credited, money, one_row, postings_of_a_page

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
    """
    SELECT account, coalesce(sum(debit_paise - credit_paise) FILTER (WHERE day < $1), 0) AS opening,
        coalesce(sum(debit_paise) FILTER (WHERE day >= $1), 0) AS debit,
        coalesce(sum(credit_paise) FILTER (WHERE day >= $1), 0) AS credit,
        sum(debit_paise - credit_paise) AS balance
    FROM daily_balances WHERE day <= $2 GROUP BY account
    """,
    {"account": "text", **_SUMS},
    {"account": str},
)

# Only postings with a party have an index to find them by. An account that never names one has its daily totals.
_HAS_PARTIES = "EXISTS (SELECT FROM balances WHERE account = totals.account AND party > '')"
_POSTED = """
    SELECT day, greatest(amount_paise, 0) AS debit, greatest(-amount_paise, 0) AS credit
    FROM postings WHERE day >= $1 AND account = totals.account
"""
_SINCE_THE_FIRST_DAY = f"""
    {_POSTED} AND party = totals.party AND party <> '' AND totals.party <> ''
    UNION ALL {_POSTED} AND party = '' AND totals.party = '' AND {_HAS_PARTIES}
    UNION ALL SELECT day, debit_paise, credit_paise FROM daily_balances
    WHERE day >= $1 AND account = totals.account AND totals.party = '' AND NOT {_HAS_PARTIES}
"""

# Worked back from the running totals, so that a recent period does not read the years before it.
BALANCES = Report(
    "balances",
    f"""
    SELECT account, party, balance - debit + credit AS opening, debit, credit, balance
    FROM (
        SELECT account, party, sum(debit_paise - credit_paise) AS today FROM balances
        WHERE (account, party) > (@account, @party) GROUP BY account, party ORDER BY account, party {AS_NEEDED}
    ) totals, LATERAL (
        SELECT coalesce(sum(debit) FILTER (WHERE day <= $2), 0) AS debit,
            coalesce(sum(credit) FILTER (WHERE day <= $2), 0) AS credit,
            today - coalesce(sum(debit - credit) FILTER (WHERE day > $2), 0) AS balance
        FROM ({_SINCE_THE_FIRST_DAY}) posted
    ) sums
    WHERE debit + credit <> 0 OR balance <> 0
    """,
    {"account": "text", "party": "text", **_SUMS},
    {"account": str, "party": str},
)

INCOME = ("platform_fees", "delivery_margin", "commission", "cancellation_charges")
COSTS = (
    *("gateway_fees", "platform_discounts", "refund_costs", "compensations"),
    *("dispute_losses", "outside_refunds", "undelivered_losses"),
)
_OF_A_MARGIN = f"account IN {INCOME + COSTS} AND strpos(key, '/') = 0"


def _margins(postings: str) -> str:
    return f"""
    SELECT sums.*, placed.number, placed.restaurant_id, placed.total_paise AS order_total
    FROM (
        SELECT key AS order_id, min(day) AS day, (array_agg(at ORDER BY day, at))[1] AS at,
            -sum(amount_paise) AS margin, {", ".join(f"{credited(name)} AS {name}" for name in INCOME + COSTS)}
        FROM {postings} WHERE day BETWEEN $1 AND $2 AND {_OF_A_MARGIN} GROUP BY key
    ) sums {one_row("orders", "key = order_id", "placed")}
    """


MARGINS = Report(
    "margins",
    _margins("postings"),
    {
        "order_id": "text",
        "number": "text",
        "restaurant_id": "text",
        "day": "day",
        **money("order_total", *INCOME, *COSTS, "margin"),
    },
    {"day": date, "at": datetime, "order_id": str},
    page_query=_margins(postings_of_a_page(_OF_A_MARGIN)),
)
