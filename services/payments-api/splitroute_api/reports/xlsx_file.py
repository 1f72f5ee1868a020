"""Rows as an Excel workbook, which can be sent as it is made.

openpyxl and XlsxWriter hold a whole workbook, in memory or in temporary files, until its last row is written.
"""

import io
import re
from collections.abc import AsyncIterator, Iterable, Mapping
from datetime import date, datetime, timedelta
from html import escape
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from splitroute_api.reports.cells import Cells, in_rupees
from splitroute_api.reports.report import Batches, Kind, Report, Rows
from splitroute_common.rupees import IST

# Excel's limit, less the heading.
SHEET_ROWS_MAX = 1_048_575

_EPOCH = datetime(1899, 12, 30, tzinfo=IST)
# What XML cannot hold, and an underscore that would read as the start of such a character's escape.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
CONTENT_TYPE = f"{_TYPE}.sheet"

_CONTENT_TYPES = f"""<Types xmlns="{_SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>
<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/>{{}}</Types>"""
# Styles 1 to 6 are text, money, a day, a time, the heading, and money with no commas.
_STYLES = f"""<styleSheet {_MAIN}>
<numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/>
<numFmt numFmtId="165" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font>
</fonts><fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>
</fills><borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>
<cellXfs count="7"><xf xfId="0"/>
{"".join(f'<xf xfId="0" numFmtId="{number}" applyNumberFormat="1"/>' for number in (49, 4, 164, 165))}
<xf xfId="0" fontId="1" applyFont="1"/><xf xfId="0" numFmtId="2" applyNumberFormat="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"""
_SHEET_START = f"""<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
<cols><col min="1" max="{{}}" width="22" customWidth="1"/></cols><sheetData><row>{{}}</row>"""


async def xlsx_file(report: Report, batches: Batches) -> AsyncIterator[bytes]:
    workbook = Workbook(report.name, dict(zip(report.names("inr"), report.columns.values(), strict=True)))
    try:
        async for rows in batches:
            workbook.add(rows)
            yield workbook.sent.take()
    finally:
        workbook.finish()
    yield workbook.sent.take()


class _Outgoing(io.RawIOBase):
    """It cannot seek, so the archive never goes back over what has been sent."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, chunk: bytes) -> int:  # type: ignore[override]
        self._chunks.append(chunk)
        return len(chunk)

    def take(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


class Workbook:
    """`columns` go by their headings. Money is given in paise, and shown in rupees."""

    def __init__(self, name: str, columns: Mapping[str, Kind], *, money_has_commas: bool = True) -> None:
        money_style = 2 if money_has_commas else 6
        self.sent = _Outgoing()
        self._name, self._headings = name, list(columns)
        self._archive = ZipFile(self.sent, "w", ZIP_DEFLATED, compresslevel=1)
        self._cells = Cells(
            columns.values(),
            {
                "text": _text,
                "count": lambda count: f"<c><v>{count}</v></c>",
                "money": lambda paise: f'<c s="{money_style}"><v>{in_rupees(paise)}</v></c>',
                "day": _day,
                "time": lambda moment: f'<c s="4"><v>{(moment - _EPOCH) / timedelta(days=1)}</v></c>',
            },
            blank="<c/>",
        )
        self._sheet_count = self._room_rows = 0
        self._sheet = self._begin_sheet()

    def add(self, rows: Rows) -> None:
        while rows:
            if not self._room_rows:
                self._end_sheet()
                self._sheet = self._begin_sheet()
            fitting, rows = rows[: self._room_rows], rows[self._room_rows :]
            self._room_rows -= len(fitting)
            self._sheet.write(f"<row>{'</row><row>'.join(map(''.join, self._cells.of(fitting)))}</row>".encode())

    def finish(self) -> None:
        self._end_sheet()
        numbers = range(1, self._sheet_count + 1)
        sheets = "".join(
            f'<sheet name="{self._name}{f" {n}" if n > 1 else ""}" sheetId="{n}" r:id="rId{n}"/>' for n in numbers
        )
        types = (
            f'<Override PartName="/xl/worksheets/sheet{n}.xml" ContentType="{_TYPE}.worksheet+xml"/>' for n in numbers
        )
        linked = [*(("worksheet", f"worksheets/sheet{n}.xml") for n in numbers), ("styles", "styles.xml")]
        for name, content in {
            "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><sheets>{sheets}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": _relations(linked),
            "xl/styles.xml": _STYLES,
            "_rels/.rels": _relations([("officeDocument", "xl/workbook.xml")]),
            "[Content_Types].xml": _CONTENT_TYPES.format("".join(types)),
        }.items():
            self._archive.writestr(name, content)
        self._archive.close()

    def _begin_sheet(self) -> IO[bytes]:
        self._sheet_count, self._room_rows = self._sheet_count + 1, SHEET_ROWS_MAX
        sheet, names = self._archive.open(f"xl/worksheets/sheet{self._sheet_count}.xml", "w"), self._headings
        sheet.write(_SHEET_START.format(len(names), "".join(_text(name, style=5) for name in names)).encode())
        return sheet

    def _end_sheet(self) -> None:
        self._sheet.write(b"</sheetData></worksheet>")
        self._sheet.close()


def _text(text: str, style: int = 1) -> str:
    """An inline string is never read as a formula or a number."""
    written = escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text), quote=False)
    space = ' xml:space="preserve"' if text != text.strip() else ""
    return f'<c s="{style}" t="inlineStr"><is><t{space}>{written}</t></is></c>'


def _day(day: date) -> str:
    return f'<c s="3"><v>{(day - _EPOCH.date()).days}</v></c>'


def _relations(targets: Iterable[tuple[str, str]]) -> str:
    each = (
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'
