"""Recording what the bank did with the lines of a file."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import asyncpg
import msgspec

from splitroute_api import dry_run
from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import staff
from splitroute_api.bodies import spelling
from splitroute_api.bodies.decoding import Body, RowsBody, decode_rows
from splitroute_api.engine import Engine, accepted
from splitroute_api.finance import run_pages
from splitroute_api.finance.bank_answers import AnswerRow, BankAnswer, answer_of, error_of, utr_of
from splitroute_api.finance.payouts import named_run
from splitroute_api.finance.runner import LINES_AT_ONCE, balance_of
from splitroute_api.finance.runs import Run, Runs, reference_of
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.refusal import Refusal, invalid
from splitroute_schemas.finance import ConfirmPayout

ROWS_MAX = 1000
BODY_BYTES_MAX = 2**20

_LINES = f"SELECT * FROM ({run_pages.LINES}) lines WHERE number = ANY($2)"


class _LineBody(Body):
    utr: str = ""
    error: str = ""


class _RowsBody(RowsBody):
    rows: list[AnswerRow]


LINE = msgspec.json.Decoder(_LineBody)
ROWS = msgspec.json.Decoder(_RowsBody)


@dataclass(frozen=True)
class ConfirmationRoutes:
    runs: Runs
    engine: Engine
    audit: Audit

    def add_to(self, router: Router) -> None:
        router.add("POST", "/payout-runs/{id}/lines/{reference}/confirm", self.confirm_line, staff("books:write"))
        router.add("POST", "/payout-runs/{id}/confirmations", self.confirm_rows, staff("books:write"))

    async def confirm_line(self, call: Call) -> bytes:
        body, reference = await call.body(LINE), spelling.code(call.request.match_info["reference"])
        if bool(body.utr.strip()) == bool(body.error.strip()):
            raise invalid("utr", "or error is needed, and not both")
        answer = (
            BankAnswer(utr=utr_of(body.utr)) if body.utr.strip() else BankAnswer(error=error_of(body.error, "error"))
        )
        run = await self._run(call)
        line = _line(await self._lines(run, [reference]), reference)
        if not (is_dry := dry_run.is_dry_run(call)):
            after = {"reference": reference, "payee": line["payee"], "utr": answer.utr, "error": answer.error}
            await self.audit.record(call, "payout.confirm", run.id, {"status": line["status"]}, after)
        outcome = await self._confirm(call, run, line, answer, by_hand=True)
        return to_json({"dry_run": is_dry, "reference": reference, "payee": line["payee"], "outcome": outcome})

    async def confirm_rows(self, call: Call) -> bytes:
        """Good rows go ahead, and each bad one is named. It is safe to repeat."""
        raw = await call.raw_body(BODY_BYTES_MAX)
        rows = decode_rows(raw, ROWS, ROWS_MAX, "send the rest in further requests").rows
        run, said = await self._run(call), defaultdict[str, set[tuple[str, str]]](set)
        for place, row in enumerate(rows, 1):
            row.row, row.reference = row.row or place, spelling.code(row.reference)
            said[row.reference].add((spelling.code(row.status), spelling.code(row.utr)))
        lines = await self._lines(run, list(said))
        if not (is_dry := dry_run.is_dry_run(call)):
            await self.audit.record(call, "payout-run.confirm", run.id, after={"references": list(lines)})
        results: list[dict[str, Any]] = []
        for start in range(0, len(rows), LINES_AT_ONCE):
            some = rows[start : start + LINES_AT_ONCE]
            results += await asyncio.gather(
                *(self._row(call, run, lines, row, len(said[row.reference])) for row in some)
            )
        return to_json({"dry_run": is_dry, "counts": Counter(row["outcome"] for row in results), "rows": results})

    async def _row(
        self, call: Call, run: Run, lines: dict[str, asyncpg.Record], row: AnswerRow, versions: int
    ) -> dict[str, Any]:
        known = lines.get(row.reference)
        shown = {"row": row.row, "reference": known and row.reference, "payee": known and known["payee"]}
        try:
            line = _line(lines, row.reference)
            if versions > 1:
                raise invalid("reference", "is on several rows, which disagree: keep only the bank's last word")
            answer = answer_of(row)
            outcome = await self._confirm(call, run, line, answer) if answer.utr or answer.error else "pending"
        except Refusal as refusal:
            if refusal.status >= 500:
                raise
            return shown | {"outcome": "problem", "problem": refusal.message}
        return shown | {"outcome": outcome, "problem": None}

    async def _confirm(
        self, call: Call, run: Run, line: asyncpg.Record, answer: BankAnswer, *, by_hand: bool = False
    ) -> str:
        """A person who fails one paid line by hand means that very payment, and need not type its UTR."""
        payee = line["payee"]
        payout = next((p for p in (await balance_of(self.engine, payee)).payouts if p.run_id == run.id), None)
        paise = payout.amount_paise if payout and answer.amount_paise is None else answer.amount_paise
        command = ConfirmPayout(
            caller=self.engine.caller(),
            run_id=run.id,
            amount_paise=paise or 0,
            utr=answer.utr or (by_hand and payout and payout.utr) or "",
            error=answer.error,
            admin=call.principal.id,
        )
        if dry_run.is_dry_run(call):
            await dry_run.foresee(self.engine, payee, command)
        else:
            accepted(await self.engine.ask(payee, command))
        if payout and payout.status == "sending":
            return "failed" if answer.error else "paid"
        is_return = payout and payout.status == "paid" and answer.error and not payout.returned_paise
        return "returned" if is_return else "unchanged"

    async def _run(self, call: Call) -> Run:
        if (run := await named_run(self.runs, call)).kind != "bank_file":
            raise Refusal(409, "NO_BANK_FILE", "This run pays by direct transfer, which Razorpay confirms")
        return run

    async def _lines(self, run: Run, references: list[str]) -> dict[str, asyncpg.Record]:
        numbers = [int(ending) for each in references if (ending := each[-6:]).isdecimal()]
        rows = await self.runs.database.fetch(_LINES, run.id, numbers)
        return {reference_of(run.id, row["number"]): row for row in rows}


def _line(lines: dict[str, asyncpg.Record], reference: str) -> asyncpg.Record:
    if reference not in lines:
        raise Refusal(404, "PAYOUT_NOT_FOUND", "reference is not that of a line of this run", "reference")
    return lines[reference]
