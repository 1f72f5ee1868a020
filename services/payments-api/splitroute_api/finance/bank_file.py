"""The file that tells a bank whom to pay. The engine is asked about each line, since the ledger may be behind."""

import asyncio
import csv
import io
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import NamedTuple

from aiohttp import web

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import staff
from splitroute_api.dry_run import refuse_dry_run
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
from splitroute_api.reports.report import Kind
from splitroute_common.personal import PersonalData, Profile
from splitroute_common.rupees import decimal_rupees

COLUMNS: dict[str, Kind] = {
    **dict.fromkeys(("Reference", "Beneficiary Name", "Account Number", "IFSC"), "text"),
    "Amount": "money",
    "Payee": "text",
}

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
    amount_paise: int
    payee: str


class _Csv:
    content_type = "text/csv"

    def __init__(self) -> None:
        self._text = io.StringIO()
        self._writer = csv.writer(self._text, quoting=csv.QUOTE_NONNUMERIC)
        self._writer.writerow(COLUMNS)

    def add(self, lines: list[BankLine]) -> None:
        for *to_whom, paise, payee in lines:
            cells = (*to_whom, decimal_rupees(paise), payee)
            self._writer.writerow(f"'{cell}" if str(cell).startswith(_FORMULA_STARTS) else cell for cell in cells)

    def content(self) -> bytes:
        return self._text.getvalue().encode()


class _Workbook(xlsx_file.Workbook):
    content_type = xlsx_file.CONTENT_TYPE

    def __init__(self) -> None:
        super().__init__("Payouts", COLUMNS, money_has_commas=False)

    def content(self) -> bytes:
        self.finish()
        return self.sent.take()


@dataclass(frozen=True)
class BankFileRoutes:
    runs: Runs
    engine: Engine
    personal: PersonalData
    audit: Audit

    def add_to(self, router: Router) -> None:
        router.add("GET", "/payout-runs/{id}/file", self.download, staff("books:write"))

    async def download(self, call: Call) -> web.Response:
        refuse_dry_run(call)  # before the download is counted
        ending, run = one_of(call, "format", ("csv", "xlsx")) or "csv", await named_run(self.runs, call)
        if run.kind != "bank_file":
            raise Refusal(409, "NO_BANK_FILE", "This run pays by direct transfer")
        if run.stage != "sent":
            raise Refusal(409, "RUN_NOT_READY", "The file is ready once the run is approved and its lines are reserved")
        file, count, total_paise = _Csv() if ending == "csv" else _Workbook(), 0, 0
        try:
            async for lines in self._lots(run):
                file.add(lines)
                count, total_paise = count + len(lines), total_paise + sum(line.amount_paise for line in lines)
        finally:
            content = file.content()  # a workbook has to be closed, even if it is not sent
        if not count:
            raise Refusal(409, "NOTHING_TO_PAY", "Each line is confirmed, has failed, or is held for its payee")
        [(downloads,)] = await self.runs.database.fetch(_COUNT_DOWNLOAD, run.id)
        sent = {
            "format": ending,
            "line_count": count,
            "total_paise": total_paise,
            "earlier_downloads": downloads - 1,
        }
        await self.audit.record(call, "payout-run.download", run.id, after=sent)
        headers = {f"Splitroute-{name.replace('_', '-').title()}": str(value) for name, value in sent.items()}
        headers |= {"Content-Disposition": f'attachment; filename="{run.id}.{ending}"', "Cache-Control": "no-store"}
        return web.Response(body=content, content_type=file.content_type, headers=headers)

    async def _lots(self, run: Run) -> AsyncIterator[list[BankLine]]:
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
            lines = []
            for row, payout in reserved:
                profile = profiles.get(payout.bank_profile_ref or "")
                if profile is None or profile.bank.account_number[-4:] != payout.bank_last4:
                    message = f"The bank details of {row['payee']} are gone: confirm its line as failed"
                    raise Refusal(409, "BANK_DETAILS_MISSING", message)
                bank, paise = profile.bank, payout.amount_paise
                name, reference = bank.beneficiary_name or profile.name, reference_of(run.id, row["number"])
                lines.append(BankLine(reference, name, bank.account_number, bank.ifsc, paise, row["payee"]))
            yield lines
            after_number = rows[-1]["number"]
