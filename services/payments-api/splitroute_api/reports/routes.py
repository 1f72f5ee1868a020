"""The reports' routes."""

from dataclasses import dataclass
from functools import partial

from aiohttp import web

from splitroute_api.access.audit import Audit
from splitroute_api.access.parties import payee_for
from splitroute_api.access.rules import key_or_staff, staff
from splitroute_api.http.call import Call
from splitroute_api.http.parameters import one_of
from splitroute_api.http.router import Router
from splitroute_api.lookup import Payees
from splitroute_api.refusal import Refusal, invalid
from splitroute_api.reports import books, delivery, taxes
from splitroute_api.reports.days import FIRST_DAY, day_of, today
from splitroute_api.reports.report import Period, Report
from splitroute_api.reports.snapshot import Snapshots
from splitroute_api.reports.statement import STATEMENT
from splitroute_api.reports.tds import tds_by_pan
from splitroute_common.keyring import Keyring
from splitroute_schemas.events import PayeeKind

_OF_THE_BOOKS = (
    *(books.JOURNAL, books.TRIAL_BALANCE, books.BALANCES, books.MARGINS),
    *(taxes.TAX_SUMMARY, taxes.COMMISSION_INVOICES, taxes.FEE_INVOICES),
)
_PARAMETERS = ("from", "to", "format", "limit", "cursor")
_FORMATS = ("json", "csv", "xlsx")


@dataclass(frozen=True)
class ReportRoutes:
    snapshots: Snapshots
    payees: Payees
    keyring: Keyring
    audit: Audit

    def add_to(self, router: Router) -> None:
        for report in _OF_THE_BOOKS:
            router.add("GET", f"/reports/{report.name}", partial(self._send, report), key_or_staff("books:read"))
        router.add("GET", "/reports/tds", self.tds, staff("pans:read"))
        restaurants, drivers = key_or_staff("books:read", "vendor"), key_or_staff("books:read", "driver")
        router.add("GET", "/restaurants/{id}/statement", partial(self.statement, "restaurant"), restaurants)
        router.add("GET", "/drivers/{id}/statement", partial(self.statement, "driver"), drivers)

    async def tds(self, call: Call) -> web.StreamResponse:
        period = _period(call)
        await self.audit.record(call, "reports.tds", "tds", after={"from": period.first, "to": period.last})
        return await self._send(tds_by_pan(self.keyring), call)

    async def statement(self, kind: PayeeKind, call: Call) -> web.StreamResponse:
        key, who = call.payee_key(kind), call.principal
        await payee_for(who, self.payees, key)
        return await self._send(STATEMENT, call, key, not who.is_person)

    async def _send(self, report: Report, call: Call, *arguments: object) -> web.StreamResponse:
        period = _period(call)
        format = one_of(call, "format", (*_FORMATS, "beancount") if report is books.JOURNAL else _FORMATS) or "json"
        if format != "json" and (paging := {"limit", "cursor"} & call.request.query.keys()):
            raise invalid(min(paging), "is for JSON: a file holds every row")
        async with self.snapshots.open(is_person=call.principal.is_person) as snapshot:
            if format == "json":
                return await delivery.page(call.request, snapshot, report, period, arguments)
            return await delivery.download(call.request, snapshot, report, period, arguments, format)


def _period(call: Call) -> Period:
    """A misspelt parameter is refused, since the report would be of other days than were meant."""
    query = call.request.query
    if query.keys() - _PARAMETERS:
        raise Refusal(422, "UNKNOWN_FIELD", f"A report takes no parameters but {', '.join(_PARAMETERS)}")
    first = day_of(query["from"], "from") if query.get("from") else FIRST_DAY
    last = day_of(query["to"], "to") if query.get("to") else today()
    if first > last:
        raise invalid("from", "must not be after to, which is today if it is left out")
    return Period(first, last)
