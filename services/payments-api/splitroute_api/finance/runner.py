"""Works through runs in the background, a few lines at a time."""

import asyncio
from datetime import timedelta

import msgspec
from msgspec.structs import replace

from splitroute_api.approvals.store import Approval
from splitroute_api.engine import Engine, accepted
from splitroute_api.finance.runs import Line, Plan, Run, Runs
from splitroute_api.queries import DATABASE_FAILURES
from splitroute_api.refusal import Refusal
from splitroute_common.clock import ms_of
from splitroute_common.logs import log
from splitroute_common.rupees import rupees
from splitroute_common.waiting import wait_for
from splitroute_schemas.commands import Command
from splitroute_schemas.finance import AdjustBalance, DescribeBalance, PayOut

# Orders share the engine, and wait behind at most this many lines. Each lot waits for one of the engine's beats.
LINES_AT_ONCE = 500
LOOK_EVERY_S = 5

_CHECKING_PASSES_MAX = 3
_BACKOFF_S_MAX = 300


class Payout(msgspec.Struct):
    run_id: str
    held: bool
    utr: str | None
    bank_last4: str | None
    status: str
    amount_paise: int
    returned_paise: int
    bank_profile_ref: str | None


class Balance(msgspec.Struct):
    balance_paise: int
    available_paise: int
    frozen: bool
    obstacles: dict[str, str | None]
    payouts: list[Payout]


_BALANCE = msgspec.json.Decoder(Balance)


async def balance_of(engine: Engine, payee: str) -> Balance:
    return _BALANCE.decode(accepted(await engine.ask(payee, DescribeBalance(caller=engine.caller()))).data)


class Runner:
    def __init__(self, runs: Runs, engine: Engine) -> None:
        self._runs = runs
        self._engine = engine
        self._has_work = asyncio.Event()

    def wake(self) -> None:
        self._has_work.set()

    async def start(self, approval: Approval, plan: Plan) -> bytes:
        result = await self._runs.start(approval, plan)
        self.wake()
        return result

    async def keep_running(self) -> None:
        while True:
            await wait_for(self._has_work, LOOK_EVERY_S)
            self._has_work.clear()
            try:
                while run := await self._runs.take():
                    await self._pass_through(run)
            except DATABASE_FAILURES as error:
                log.warning("database_unavailable", error=str(error))
            except Exception:  # no run is worth stopping the API for
                log.exception("run_delayed")

    async def _pass_through(self, run: Run) -> None:
        do, after_number = self._check if run.stage == "checking" else self._send, 0
        while lines := await self._runs.lines_to_do(run, after_number, LINES_AT_ONCE):
            answered = [line for line in await asyncio.gather(*(do(run, line) for line in lines)) if line]
            await self._runs.settle(run, answered)
            if not await self._runs.lease(run):
                return
            if not answered:
                break
            after_number = lines[-1].number
        if not await self._runs.finish(run):
            log.warning("run_delayed", run_id=run.id, passes=run.passes)
            await self._runs.lease(run, timedelta(seconds=min(2**run.passes, _BACKOFF_S_MAX)))

    async def _check(self, run: Run, line: Line) -> Line | None:
        """The books do not know what a dispute or a retry is holding back, so the engine is asked."""
        try:
            balance = await balance_of(self._engine, line.payee)
        except Refusal as refusal:
            if refusal.status >= 500 and run.passes < _CHECKING_PASSES_MAX:
                return None
            reason = "the engine did not answer for this payee" if refusal.status >= 500 else refusal.message
            return replace(line, stage="left_out", reason=reason)
        reason = balance.obstacles[run.kind] or ""
        if not reason and balance.available_paise < run.minimum_paise:
            reason = f"only {rupees(balance.available_paise)} can be paid now, which is below the minimum"
            if waiting := max(balance.balance_paise, 0) - balance.available_paise:
                reason += f": {rupees(waiting)} waits on a dispute, or on a transfer that is being retried"
        if reason:
            return replace(line, stage="left_out", reason=reason, amount_paise=max(balance.balance_paise, 0))
        return replace(line, stage="planned", amount_paise=balance.available_paise)

    async def _send(self, run: Run, line: Line) -> Line | None:
        try:
            accepted(await self._engine.ask(line.payee, self._command(run, line)))
        except Refusal as refusal:
            return None if refusal.status >= 500 else replace(line, stage="refused", reason=refusal.message)
        return replace(line, stage="sent")

    def _command(self, run: Run, line: Line) -> Command:
        assert run.requested_at is not None
        caller, requested_ms = self._engine.caller(), ms_of(run.requested_at)
        if run.kind == "opening_balances":
            return AdjustBalance(
                caller=caller,
                idempotency_key=run.id,
                requested_ms=requested_ms,
                kind="opening_balance",
                amount_paise=line.amount_paise,
                reason=run.reason,
                requested_by=run.requested_by or "",
                approved_by=run.approved_by or "",
            )
        return PayOut(
            caller=caller,
            run_id=run.id,
            run_ms=requested_ms,
            amount_paise=line.amount_paise,
            method=run.kind,
            admin=run.approved_by or "",
        )
