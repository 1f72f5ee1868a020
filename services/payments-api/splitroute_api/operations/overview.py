"""Figures for charts, from the ledger's running totals."""

import asyncio
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from splitroute_api.access.rules import staff
from splitroute_api.http.answers import shown_row, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.parameters import number
from splitroute_api.http.router import Router
from splitroute_api.operations import attention
from splitroute_common.database import Database
from splitroute_common.rupees import IST
from splitroute_schemas.flows import FLOWS

COUNTED = {"order_placed": "orders", "order_adopted": "orders", "order_canceled": "canceled"}
SUMMED = {name: f"{flow}_paise" for name, flow in FLOWS.items()}

_DAYS = """
SELECT day, name, sum(count)::bigint, sum(amount_paise)::bigint FROM daily_events
WHERE day BETWEEN $1 AND $2 AND name = ANY($3::text[]) GROUP BY day, name
"""
_NOW = """
SELECT held.*, owed.*, (
    SELECT coalesce(sum(debit_paise - credit_paise), 0)::bigint FROM balances WHERE account = 'refunds_in_transit'
) AS refunds_in_transit_paise
FROM (SELECT coalesce(sum(amount_paise), 0)::bigint AS held_paise, min(since) AS oldest_hold_at FROM holds) held, (
    SELECT coalesce(sum(greatest(paise, 0)), 0)::bigint AS owed_to_payees_paise,
        coalesce(sum(greatest(-paise, 0)), 0)::bigint AS owed_by_payees_paise
    FROM (
        SELECT sum(credit_paise - debit_paise) AS paise FROM balances
        WHERE account IN ('payables', 'cash_collected') GROUP BY party
    ) payee
) owed
"""


@dataclass(frozen=True)
class Overview:
    database: Database

    def add_to(self, router: Router) -> None:
        router.add("GET", "/operations/overview", self.overview, staff("books:read"))

    async def overview(self, call: Call) -> bytes:
        today, day_count = datetime.now(IST).date(), number(call.request, "days", 30, 1, 366)
        zeros = dict.fromkeys((*COUNTED.values(), *SUMMED.values()), 0)
        dates = [today - timedelta(days=ago) for ago in reversed(range(day_count))]
        days: dict[date, dict[str, Any]] = {day: {"day": day, **zeros} for day in dates}
        totals, [now], counts = await asyncio.gather(
            self.database.fetch(_DAYS, dates[0], today, [*COUNTED, *SUMMED]),
            self.database.fetch(_NOW),
            attention.counts(self.database),
        )
        for day, name, count, amount_paise in totals:
            figure, more = (COUNTED[name], count) if name in COUNTED else (SUMMED[name], amount_paise)
            days[day][figure] += more
        queue = {"open": sum(kind["count"] for kind in counts), "counts": counts}
        return to_json({"days": list(days.values()), **shown_row(dict(now)), "attention": queue})
