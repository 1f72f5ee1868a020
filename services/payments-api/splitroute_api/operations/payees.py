"""Restaurants and drivers as a list, and one of them with its money and timeline."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import get_args

from splitroute_api.access.rules import staff
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.key_paging import key_page
from splitroute_api.http.parameters import one_of, words
from splitroute_api.http.router import Router
from splitroute_api.operations import attention, listings, timeline
from splitroute_api.operations.search import term_of
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database
from splitroute_schemas.events import AccountStatus, PayeeKind

_PAGE = """
SELECT * FROM payees
WHERE key >= $1 AND kind = coalesce($2, kind) AND status = coalesce($3, status)
    AND ($4 = '' OR strpos(search_term(name), $4) > 0 OR strpos(search_term(id), $4) > 0
        OR strpos(lower(razorpay_account_id), $4) > 0)
ORDER BY key LIMIT $5
"""
_COUNTS = "SELECT status, count(*) FROM payees WHERE kind = coalesce($1, kind) GROUP BY status"
_MONEY = """
SELECT account, sum(debit_paise - credit_paise)::bigint FROM balances
WHERE account IN ('transfers_held', 'payables', 'cash_collected') AND party = $1 GROUP BY account
"""


@dataclass(frozen=True)
class PayeePages:
    database: Database

    def add_to(self, router: Router) -> None:
        router.add("GET", "/operations/payees", self.listing, staff("payees:read"))
        for kind in get_args(PayeeKind):
            router.add("GET", f"/operations/{kind}s/{{id}}", partial(self.page, kind), staff("payees:read"))

    async def listing(self, call: Call) -> bytes:
        kind, status = one_of(call, "kind", get_args(PayeeKind)), one_of(call, "status", get_args(AccountStatus))
        page, term = key_page(call.request, ""), term_of(words(call, "q"))
        rows = await self.database.fetch(_PAGE, page.start, kind, status, term, page.limit + 1)
        cursor = page.cut(rows, "key")
        counts = {row[0]: row[1] for row in await self.database.fetch(_COUNTS, kind)}
        return to_json(
            {
                "payees": [listings.payee_line(row) for row in rows],
                "counts": dict.fromkeys(get_args(AccountStatus), 0) | counts,
                "next_cursor": cursor,
            }
        )

    async def page(self, kind: PayeeKind, call: Call) -> bytes:
        key = call.payee_key(kind)
        payees, balances, items, history = await asyncio.gather(
            listings.payees_by_key(self.database, [key]),
            self.database.fetch(_MONEY, key),
            attention.open_for(self.database, key),
            timeline.read(self.database, key),
        )
        if not payees:
            raise Refusal(404, "PAYEE_NOT_FOUND", f"There is no such {kind}")
        balance = {row[0]: row[1] for row in balances}
        money = {
            "held_paise": balance.get("transfers_held", 0),
            "owed_paise": -balance.get("payables", 0),
            "cash_collected_paise": balance.get("cash_collected", 0),
        }
        return to_json({"payee": payees[0], "attention": items} | money | history)
