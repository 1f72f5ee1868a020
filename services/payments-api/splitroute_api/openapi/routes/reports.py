"""Reports, whose rows take their columns from the reports themselves, and the closing of periods."""

from splitroute_api.openapi.operation import PAGED, PAYEE_IDS, Operation, Operations
from splitroute_api.openapi.shapes import (
    DAY,
    INTEGER,
    INTEGER_OR_NULL,
    OBJECT,
    TEXT,
    TEXT_OR_NULL,
    TIME,
    TIME_OR_NULL,
    Named,
    Schema,
    choice,
    list_of,
    or_null,
    page_of,
    record,
    says,
)
from splitroute_api.reports import books, periods, taxes
from splitroute_api.reports.report import Report
from splitroute_api.reports.statement import STATEMENT
from splitroute_api.reports.xlsx_file import CONTENT_TYPE as XLSX

_CELLS = {"text": TEXT_OR_NULL, "count": INTEGER_OR_NULL, "money": INTEGER_OR_NULL, "day": DAY, "time": TIME_OR_NULL}
_PERIOD = {
    "from": says(
        "The first day in IST, as `2030-03-31` or `31 Mar 2030`. Default: the start of the books",
        TEXT | {"examples": ["2026-04-01"]},
    ),
    "to": says("The last day. Default: today", TEXT | {"examples": ["2030-03-31"]}),
}
_CLOSING = Named("Closing", record(through=DAY, closed_by=TEXT, closed_at=TIME, debit_paise=INTEGER))
_SUMMARIES = (
    (books.JOURNAL, "Report every posting"),
    (books.TRIAL_BALANCE, "Report a period's trial balance"),
    (books.BALANCES, "Report balances by party"),
    (books.MARGINS, "Report each order's margin"),
    (taxes.TAX_SUMMARY, "Report tax by month"),
    (taxes.COMMISSION_INVOICES, "Report commission to invoice"),
    (taxes.FEE_INVOICES, "Report fees to invoice"),
)


def _title(report: Report) -> str:
    return report.name.title().replace("-", "")


def _row(report: Report) -> Schema:
    cells = (_CELLS[kind] for kind in report.columns.values())
    return Named(f"{_title(report)}Row", record(**dict(zip(report.names("paise"), cells, strict=True))))


def _report(name: str, summary: str, row: Schema, ids: dict[str, Schema], *, is_journal: bool = False) -> Operation:
    files = {"csv": "text/csv", "xlsx": XLSX} | ({"beancount": "text/plain"} if is_journal else {})
    return Operation(
        name,
        summary,
        page_of("rows", row, **{"from": DAY}, to=DAY, closed_through=or_null(DAY)),
        parameters=ids | _PERIOD | {"format": choice("json", *files)} | PAGED,
        description="A file holds every row, and takes no `limit` or `cursor`.",
        refusals="REPORT_TOO_LONG REPORTS_BUSY HTTP_1_1_NEEDED" + ("" if row is not OBJECT else " KEY_MISSING"),
        files=tuple(files.values()),
    )


REPORTS: Operations = {
    **{
        f"GET /{kind}s/{{id}}/statement": _report(
            f"get{kind.title()}Statement", f"Report a {kind}'s statement", _row(STATEMENT), ids
        )
        for kind, ids in PAYEE_IDS.items()
    },
    **{
        f"GET /reports/{report.name}": _report(
            f"report{_title(report)}", summary, _row(report), {}, is_journal=report is books.JOURNAL
        )
        for report, summary in _SUMMARIES
    },
    "GET /reports/tds": _report("reportTds", "Report TDS by PAN", OBJECT, {}),
    "GET /periods": Operation(
        "listPeriods", "List the closings", record(closed_through=or_null(DAY), periods=list_of(_CLOSING))
    ),
    "POST /periods/close": Operation(
        "closePeriod",
        "Close the books through a day",
        _CLOSING,
        periods.CLOSING,
        {"through": "2026-03-31"},
        description="Nothing reopens a day.",
        refusals="DAY_NOT_ENDED PERIOD_CLOSED",
    ),
}
