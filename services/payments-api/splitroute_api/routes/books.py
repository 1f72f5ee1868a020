"""The books and the alerts, as the ledger has them."""

from splitroute_api import queries
from splitroute_api.access.rules import key_or_staff
from splitroute_api.bodies import fields
from splitroute_api.http.answers import shown_row, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.key_paging import key_page
from splitroute_api.http.paging import time_page
from splitroute_api.http.router import Router
from splitroute_common.database import Database

ACCOUNT_CHARACTERS_MAX = 200


class BookRoutes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_to(self, router: Router) -> None:
        router.add("GET", "/books/trial-balance", self.trial_balance, key_or_staff("books:read"))
        router.add("GET", "/books/accounts/{account}", self.account, key_or_staff("books:read"))
        router.add("GET", "/alerts", self.alerts, key_or_staff("books:read"))

    async def trial_balance(self, _: Call) -> bytes:
        accounts = [dict(row) for row in await self._database.fetch(queries.BALANCES_BY_ACCOUNT)]
        debit, credit = (sum(account[side] for account in accounts) for side in ("debit_paise", "credit_paise"))
        return to_json(
            {"accounts": accounts, "debit_paise": debit, "credit_paise": credit, "balanced": debit == credit}
        )

    async def account(self, call: Call) -> bytes:
        account = fields.label(call.request.match_info["account"], "account", ACCOUNT_CHARACTERS_MAX)
        page = key_page(call.request, "")
        rows = await self._database.fetch(queries.BALANCES_BY_PARTY, account, page.start, page.limit + 1)
        cursor = page.cut(rows, "party")
        return to_json({"account": account, "parties": [dict(row) for row in rows], "next_cursor": cursor})

    async def alerts(self, call: Call) -> bytes:
        page = time_page(call.request)
        rows = await self._database.fetch(queries.ALERTS_FROM, page.limit + 1, page.at, page.tie)
        cursor = page.cut(rows, "at", "id")
        return to_json({"alerts": [shown_row(dict(row)) for row in rows], "next_cursor": cursor})
