"""The file that tells a bank whom to pay. The engine is asked about each line, since the ledger may be behind."""

import asyncio
import csv
import io
from collections.abc import AsyncIterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from aiohttp import web

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import staff
from splitroute_api.engine import Engine
from splitroute_api.finance import run_pages
from splitroute_api.finance.payouts import named_run
from splitroute_api.finance.runner import LINES_AT_ONCE, balance_of
from splitroute_api.finance.runs import Run, Runs, reference_of
from splitroute_api.http.call import Call
from splitroute_api.http.parameters import one_of
from splitroute_api.http.router import Router
from splitroute_api.refusal import Refusal
from splitroute_api.reports import xlsx_file
from splitroute_common.personal import PersonalData, Profile
from splitroute_common.rupees import decimal_rupees

HEADINGS = ("Reference", "Beneficiary Name", "Account Number", "IFSC", "Amount", "Payee")

_OPEN_LINES = f"""
SELECT number, payee FROM ({run_pages.LINES}) lines WHERE number > $2 AND status = 'sending' ORDER BY number LIMIT $3
"""
# One statement, so that of two downloads at once the second is told of the first.
_COUNT_DOWNLOAD = "UPDATE balance_runs SET downloads = downloads + 1 WHERE id = $1 RETURNING downloads"
_FORMULA_STARTS = ("=", "+", "-", "@")


class BankLine(NamedTuple):
    reference: str
    name: str
    account_number: str
    ifsc: str
    rupees: Decimal
    payee: str


class _Csv:
    content_type = "text/csv"

    def __init__(self) -> None:
        self._text = io.StringIO()
        self._writer = csv.writer(self._text, quoting=csv.QUOTE_NONNUMERIC)
        self._writer.writerow(HEADINGS)

    def add(self, line: BankLine) -> None:
        self._writer.writerow(f"'{cell}" if str(cell).startswith(_FORMULA_STARTS) else cell for cell in line)

    def content(self) -> bytes:
        return self._text.getvalue().encode()


class _Workbook:
    content_type = xlsx_file.CONTENT_TYPE

    def __init__(self) -> None:
        from openpyxl import Workbook  # slow to import, and most replicas never need it

        self._book = Workbook(write_only=True)
        self._sheet = self._book.create_sheet("Payouts")
        for column in "ABCDEF":
            self._sheet.column_dimensions[column].width = 24
        self._sheet.append(HEADINGS)

    def add(self, line: BankLine) -> None:
        from openpyxl.cell import WriteOnlyCell

        cells = [WriteOnlyCell(self._sheet, value) for value in line]  # type: ignore[arg-type]
        for cell, value in zip(cells, line, strict=True):
            cell.data_type, cell.number_format = ("s", "@") if isinstance(value, str) else ("n", "0.00")
        self._sheet.append(cells)

    def content(self) -> bytes:
        self._book.save(file := io.BytesIO())
        return file.getvalue()


@dataclass(frozen=True)
class BankFileRoutes:
    runs: Runs
    engine: Engine
    personal: PersonalData
    audit: Audit

    def add_to(self, router: Router) -> None:
        router.add("GET", "/payout-runs/{id}/file", self.download, staff("books:write"))

    async def download(self, call: Call) -> web.Response:
        ending, run = one_of(call, "format", ("csv", "xlsx")) or "csv", await named_run(self.runs, call)
        if run.kind != "bank_file":
            raise Refusal(409, "NO_BANK_FILE", "This run pays by direct transfer")
        if run.stage != "sent":
            raise Refusal(409, "RUN_NOT_READY", "The file is ready once the run is approved and its lines are reserved")
        file, count, total = _Csv() if ending == "csv" else _Workbook(), 0, Decimal(0)
        try:
            async for line in self._lines(run):
                file.add(line)
                count, total = count + 1, total + line.rupees
        finally:
            content = await asyncio.to_thread(file.content)  # which also removes a workbook's temporary file
        if not count:
            raise Refusal(409, "NOTHING_TO_PAY", "Each line is confirmed, has failed, or is held for its payee")
        [(downloads,)] = await self.runs.database.fetch(_COUNT_DOWNLOAD, run.id)
        sent = {
            "format": ending,
            "line_count": count,
            "total_paise": int(total * 100),
            "earlier_downloads": downloads - 1,
        }
        await self.audit.record(call, "payout-run.download", run.id, after=sent)
        headers = {f"Splitroute-{name.replace('_', '-').title()}": str(value) for name, value in sent.items()}
        headers |= {"Content-Disposition": f'attachment; filename="{run.id}.{ending}"', "Cache-Control": "no-store"}
        return web.Response(body=content, content_type=file.content_type, headers=headers)

    async def _lines(self, run: Run) -> AsyncIterator[BankLine]:
        after_number = 0
        while rows := await self.runs.database.fetch(_OPEN_LINES, run.id, after_number, LINES_AT_ONCE):
            balances = await asyncio.gather(*(balance_of(self.engine, row["payee"]) for row in rows))
            reserved = [
                (row, payout)
                for row, balance in zip(rows, balances, strict=True)
                for payout in balance.payouts
                if payout.run_id == run.id and payout.status == "sending" and not payout.held
            ]
            profiles = await self.personal.load_many([payout.bank_profile_ref or "" for _, payout in reserved], Profile)
            for row, payout in reserved:
                profile = profiles.get(payout.bank_profile_ref or "")
                if profile is None or profile.bank.account_number[-4:] != payout.bank_last4:
                    message = f"The bank details of {row['payee']} are gone: confirm its line as failed"
                    raise Refusal(409, "BANK_DETAILS_MISSING", message)
                bank, amount = profile.bank, decimal_rupees(payout.amount_paise)
                name, reference = bank.beneficiary_name or profile.name, reference_of(run.id, row["number"])
                yield BankLine(reference, name, bank.account_number, bank.ifsc, amount, row["payee"])
            after_number = rows[-1]["number"]
