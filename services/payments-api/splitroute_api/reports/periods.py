"""Closing the books through a day. PostgreSQL makes the checks, in step with the ledger's transactions."""

from dataclasses import dataclass

import asyncpg
import msgspec

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import key_or_staff, staff
from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Text64
from splitroute_api.http.answers import shown_row, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.refusal import Refusal
from splitroute_api.reports.days import day_of
from splitroute_common.database import Database

_NEWEST = "SELECT through, closed_by, closed_at, debit_paise FROM closed_periods ORDER BY through DESC LIMIT $1"
_CLOSE = "INSERT INTO closed_periods (through, closed_by) VALUES ($1, $2) RETURNING *"
_LISTED_MAX = 1000


class _PeriodBody(Body):
    through: Text64


CLOSING = msgspec.json.Decoder(_PeriodBody)


@dataclass(frozen=True)
class PeriodRoutes:
    database: Database
    audit: Audit

    def add_to(self, router: Router) -> None:
        router.add("GET", "/periods", self.every, key_or_staff("books:read"))
        router.add("POST", "/periods/close", self.close, staff("books:write"))

    async def every(self, _: Call) -> bytes:
        periods = [shown_row(dict(row)) for row in await self.database.fetch(_NEWEST, _LISTED_MAX)]
        return to_json({"closed_through": periods[0]["through"] if periods else None, "periods": periods})

    async def close(self, call: Call) -> bytes:
        through, last = day_of((await call.body(CLOSING)).through, "through"), await self.database.fetch(_NEWEST, 1)
        if last and last[0]["through"] == through:
            return to_json(shown_row(dict(last[0])))
        before = {"through": last[0]["through"] if last else None}
        await self.audit.record(call, "periods.close", str(through), before, {"through": through})
        try:
            [closed] = await self.database.fetch(_CLOSE, through, call.principal.id, timeout_s=10)
        except asyncpg.CheckViolationError as error:
            if error.constraint_name == "day_has_ended":
                raise Refusal(422, "DAY_NOT_ENDED", "through must be a day that has ended in IST", "through") from None
            raise Refusal(
                409, "PERIOD_CLOSED", "That day is closed already, and is never reopened", "through"
            ) from None
        return to_json(shown_row(dict(closed)))
