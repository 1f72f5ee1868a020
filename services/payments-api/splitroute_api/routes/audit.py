"""Reading the audit trail."""

from dataclasses import dataclass

import msgspec

from splitroute_api.access.rules import staff
from splitroute_api.http.answers import shown_row, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.paging import CursorTime, cursor_for, filters_of, page_limit, page_start
from splitroute_api.http.router import Router
from splitroute_common.database import Database

_PAGE = """
SELECT id, at, actor, actor_kind, role, action, subject, before, after, outcome
FROM audit LEFT JOIN audit_outcomes USING (id) WHERE id <= $2 {filters} ORDER BY id DESC LIMIT $1
"""


class _Start(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    id: CursorTime


@dataclass(frozen=True)
class AuditRoutes:
    database: Database

    def add_to(self, router: Router) -> None:
        router.add("GET", "/admin/audit", self.page, staff("audit:read"))

    async def page(self, call: Call) -> bytes:
        limit, start = page_limit(call.request), page_start(call.request, _Start) or _Start(10**17)
        filters, values = filters_of(call.request, ("subject", "actor"), first_parameter=3)
        rows = await self.database.fetch(_PAGE.format(filters=filters), limit + 1, start.id, *values)
        cursor = cursor_for(_Start(rows.pop()["id"])) if len(rows) > limit else None
        return to_json({"entries": [shown_row(dict(row), ("before", "after")) for row in rows], "next_cursor": cursor})
