"""The orders that wait for a vendor's answer."""

from dataclasses import dataclass

from splitroute_api.access.parties import read_order, view_for
from splitroute_api.access.rules import Access
from splitroute_api.http import paging
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.lookup import Payees
from splitroute_common.database import Database

# No index holds only the cash orders that are pending, so those are looked for among the latest.
_WAITING = """
SELECT key, placed_at, snapshot FROM (
    SELECT key, placed_at FROM orders WHERE restaurant_id = ANY($2) AND awaits_answer
    UNION
    SELECT key, placed_at FROM orders WHERE restaurant_id = ANY($2) AND placed_at > now() - interval '7 days'
        AND payment_method = 'cash_on_delivery' AND order_status = 'pending'
) waiting JOIN snapshots USING (key)
WHERE (placed_at, key) >= ($3, $4) ORDER BY placed_at, key LIMIT $1
"""


@dataclass(frozen=True)
class VendorRoutes:
    payees: Payees
    database: Database

    def add_to(self, router: Router) -> None:
        router.add("GET", "/vendor/pending-orders", self.pending_orders, Access(people=("vendor",)))

    async def pending_orders(self, call: Call) -> bytes:
        page, vendor = paging.time_page(call.request, newest_first=False), call.principal
        own = self.payees.restaurant_ids_of(vendor.id)
        rows = await self.database.fetch(_WAITING, page.limit + 1, own, page.at, page.tie)
        cursor = page.cut(rows, "placed_at", "key")
        orders = [view_for(vendor, read_order(row["snapshot"])) for row in rows]
        return to_json({"orders": orders, "next_cursor": cursor})
