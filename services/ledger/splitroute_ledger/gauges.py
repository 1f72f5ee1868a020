"""Money as Prometheus sees it. It is read from the books, so no restart, replay or second replica can change it."""

from collections.abc import Iterable, Sequence
from typing import Any

from prometheus_client.metrics_core import Metric

from splitroute_common.database import Database
from splitroute_common.readings import TIMEOUT_S, gauge
from splitroute_schemas.flows import FLOWS

# Reported as zero until their first posting, so that a panel never takes an empty account for an outage.
ACCOUNTS = ("transfers_held", "customer_funds", "refunds_in_transit", "payouts_in_transit", "disputes_open")
HOLD_AGES = ("0h-1h", "1h-6h", "6h-24h", "24h-48h", "48h+")
WAITS = ("hold", "refund_unsent", "refund_unconfirmed", "wallet_credit", "payout")

_EVENT_TOTALS = """
SELECT name, sum(count), sum(amount_paise),
    coalesce(sum(amount_paise) FILTER (WHERE day = (now() AT TIME ZONE INTERVAL '+05:30')::date), 0)
FROM daily_events GROUP BY name
"""
_BALANCES = "SELECT account, sum(debit_paise - credit_paise) FROM daily_balances GROUP BY account"
_OWED = """
SELECT coalesce(sum(greatest(paise, 0)), 0), coalesce(sum(greatest(-paise, 0)), 0) FROM (
    SELECT sum(credit_paise - debit_paise) AS paise FROM balances
    WHERE account IN ('payables', 'cash_collected') GROUP BY party
) payee
"""
# A scheduled order's hold begins to age when the order is due.
_HOLDS = """
SELECT width_bucket(age_s / 3600, ARRAY[1, 6, 24, 48]::numeric[]), count(*), sum(amount_paise), max(age_s) FROM (
    SELECT amount_paise, greatest(extract(epoch FROM now() - greatest(since, schedule_at)), 0) AS age_s
    FROM holds LEFT JOIN LATERAL (SELECT schedule_at FROM orders WHERE key = holds.key OFFSET 0) placed ON true
) held GROUP BY 1
"""
_WAITS = """
SELECT kind, count(*), extract(epoch FROM now() - min(since)) FROM (
    SELECT kind, since FROM awaited
    UNION ALL
    SELECT CASE WHEN refund_accepted_at IS NULL THEN 'refund_unsent' ELSE 'refund_unconfirmed' END,
        coalesce(refund_accepted_at, refund_pending_since)
    FROM orders WHERE refund_pending_since IS NOT NULL
) waiting GROUP BY kind
"""
_ATTENTION = "SELECT name, count(*) FROM attention WHERE closed_at IS NULL GROUP BY name"


async def read_books(database: Database) -> list[Metric]:
    async def fetch(statement: str) -> list[Sequence[Any]]:
        return [tuple(row) for row in await database.fetch(statement, timeout_s=TIMEOUT_S)]

    totals, balances = await fetch(_EVENT_TOTALS), await fetch(_BALANCES)
    [(to_payees, by_payees)] = await fetch(_OWED)
    holds, waits, attention = await fetch(_HOLDS), await fetch(_WAITS), await fetch(_ATTENTION)
    if holds:
        waits.append(("hold", sum(row[1] for row in holds), max(row[3] for row in holds)))
    flows = [(FLOWS[name], ever, today) for name, _, ever, today in totals if name in FLOWS]
    flow_names = sorted(set(FLOWS.values()))
    return [
        gauge("books_events", "Events in the books", "name", _summed((), totals, 1)),
        gauge("books_flow_paise", "Money moved since installation", "flow", _summed(flow_names, flows, 1)),
        gauge("books_flow_today_paise", "Money moved today, in India", "flow", _summed(flow_names, flows, 2)),
        gauge("books_balance_paise", "An account's debits less its credits", "account", _summed(ACCOUNTS, balances, 1)),
        gauge("books_owed_paise", "Payees' net balances", "side", [("to_payees", to_payees), ("by_payees", by_payees)]),
        gauge(
            "books_held_paise",
            "Money on hold, by the hold's age",
            "age",
            _summed(HOLD_AGES, [(HOLD_AGES[bucket], paise) for bucket, _, paise, _ in holds], 1),
        ),
        gauge("books_waiting", "Movements of money that have begun and not ended", "kind", _summed(WAITS, waits, 1)),
        gauge("books_oldest_wait_seconds", "Age of the oldest of them, or 0", "kind", _summed(WAITS, waits, 2)),
        gauge("attention_open", "Open items in the attention queue", "name", _summed((), attention, 1)),
    ]


def _summed(always: Iterable[str], rows: Iterable[Sequence[Any]], column: int) -> Iterable[tuple[str, Any]]:
    """The column's total for each label, which is a row's first value."""
    totals: dict[str, Any] = dict.fromkeys(always, 0)
    for row in rows:
        totals[row[0]] = totals.get(row[0], 0) + row[column]
    return totals.items()
