"""What Razorpay has paid into the platform's bank and each payee's."""

from dataclasses import dataclass

from splitroute_api.access.rules import key_or_staff
from splitroute_api.bodies import fields
from splitroute_api.http import paging
from splitroute_api.http.answers import shown_row, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.key_paging import key_page
from splitroute_api.http.parameters import words
from splitroute_api.http.router import Router
from splitroute_api.reconciliation.owners import with_owner
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database

_ROWS_TIMEOUT_S = 30

_SETTLEMENT = """
SELECT id, status, amount_paise, nullif(utr, '') AS utr, created_at, nullif(recipient, '') AS linked_account_id,
    own_paise, refund_fees_paise, adjustments_paise
FROM settlements WHERE recipient IS NOT NULL
"""
_PAGE = f"{_SETTLEMENT} AND {{}} AND (created_at, id) <= ($3, $4) ORDER BY created_at DESC, id DESC LIMIT $5"
_OF_ACCOUNT = _PAGE.format("recipient = $1 AND $2 = ''")
_WITH_UTR = _PAGE.format("lower(utr) = lower($2) AND $1 IN ('', recipient)")
_OWN_ROWS = """
SELECT entity_id, key, net_paise, fee_paise FROM settlement_rows
WHERE settlement_id = $1 AND entity_id >= $2 ORDER BY entity_id LIMIT $3
"""
_TRANSFERS = """
SELECT transfer_id AS entity_id, key FROM transfer_settlements
WHERE settlement_id = $1 AND transfer_id >= $2 ORDER BY transfer_id LIMIT $3
"""


@dataclass(frozen=True)
class SettlementRoutes:
    database: Database

    def add_to(self, router: Router) -> None:
        router.add("GET", "/settlements", self.newest, key_or_staff("books:read"))
        router.add("GET", "/settlements/{id}", self.one, key_or_staff("books:read"))

    async def newest(self, call: Call) -> bytes:
        """The platform's own, unless a payee or a UTR is named."""
        page, payee, utr = paging.time_page(call.request), words(call, "payee"), words(call, "utr").replace(" ", "")
        account_id, statement = await self._account_of(payee) if payee else "", _WITH_UTR if utr else _OF_ACCOUNT
        rows = await self.database.fetch(statement, account_id, utr, page.at, page.tie, page.limit + 1)
        cursor = page.cut(rows, "created_at", "id")
        return to_json({"settlements": [shown_row(dict(row)) for row in rows], "next_cursor": cursor})

    async def one(self, call: Call) -> bytes:
        settlement_id = fields.razorpay_id(call.request.match_info["id"], "setl_", "id")
        page = key_page(call.request, "")
        if not (found := await self.database.fetch(f"{_SETTLEMENT} AND id = $1", settlement_id)):
            raise Refusal(404, "SETTLEMENT_NOT_FOUND", "No reconciliation has seen a settlement with this id", "id")
        statement = _TRANSFERS if found[0]["linked_account_id"] else _OWN_ROWS
        rows = await self.database.fetch(
            statement, settlement_id, page.start, page.limit + 1, timeout_s=_ROWS_TIMEOUT_S
        )
        cursor = page.cut(rows, "entity_id")
        return to_json(shown_row(dict(found[0])) | {"rows": [with_owner(row) for row in rows], "next_cursor": cursor})

    async def _account_of(self, payee: str) -> str:
        if rows := await self.database.fetch("SELECT razorpay_account_id FROM payees WHERE key = $1", payee):
            return str(rows[0][0] or "none")
        raise Refusal(
            404, "PAYEE_NOT_FOUND", "There is no such payee: name one as restaurants/ID or drivers/ID", "payee"
        )
