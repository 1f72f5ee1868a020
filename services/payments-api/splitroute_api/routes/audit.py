"""Reading the audit trail."""

from dataclasses import dataclass

from splitroute_api.access.rules import staff
from splitroute_api.http.answers import shown_row, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.key_paging import NEWEST_ID, key_page
from splitroute_api.http.paging import filters_of
from splitroute_api.http.router import Router
from splitroute_common.database import Database

_PAGE = """
SELECT id, at, actor, actor_kind, role, action, subject, before, after, outcome
FROM audit LEFT JOIN audit_outcomes USING (id) WHERE id <= $2 {filters} ORDER BY id DESC LIMIT $1
"""


@dataclass(frozen=True)
class AuditRoutes:
    database: Database

    def add_to(self, router: Router) -> None:
        router.add("GET", "/admin/audit", self.page, staff("audit:read"))

    async def page(self, call: Call) -> bytes:
        page = key_page(call.request, NEWEST_ID)
        filters, values = filters_of(call.request, ("subject", "actor"), first_parameter=3)
        rows = await self.database.fetch(_PAGE.format(filters=filters), page.limit + 1, page.start, *values)
        cursor = page.cut(rows, "id")
        return to_json({"entries": [shown_row(dict(row), ("before", "after")) for row in rows], "next_cursor": cursor})
