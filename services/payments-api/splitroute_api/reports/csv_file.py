"""A report as CSV."""

import csv
import io
import re
from collections.abc import AsyncIterator, Iterable
from datetime import date

from splitroute_api.reports.cells import Cells, in_rupees
from splitroute_api.reports.report import Batches, Report
from splitroute_common.rupees import IST

# A formula, or what a spreadsheet would turn into a number or a date and so change. Also the mark itself.
_NOT_KEPT = re.compile(r"[\s=+\-@'\uff1d\uff0b\uff0d\uff20].*|(?![1-9][0-9]{0,10}$)[0-9][0-9.,:/eE+-]*", re.DOTALL)


def as_text(text: str) -> str:
    return f"'{text}" if _NOT_KEPT.fullmatch(text) else text


async def csv_file(report: Report, batches: Batches) -> AsyncIterator[bytes]:
    """Excel reads it as UTF-8 only if it begins with a byte order mark."""
    cells = Cells(
        report.columns.values(),
        {
            "text": as_text,
            "count": str,
            "money": in_rupees,
            "day": date.isoformat,
            "time": lambda moment: moment.astimezone(IST).isoformat(timespec="milliseconds"),
        },
        blank="",
    )
    heading = _lines([report.names("inr")]).encode("utf-8-sig")
    async for rows in batches:
        yield heading + _lines(cells.of(rows)).encode()
        heading = b""
    yield heading


def _lines(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
