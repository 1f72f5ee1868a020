"""One input to a payee: record what it says, take onboarding a step further, and publish any change."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import msgspec

from splitroute_engine import work
from splitroute_engine.payee import balance, bank_change, onboarding, payouts
from splitroute_engine.payee.standing import standing
from splitroute_engine.payee.state import Payee
from splitroute_engine.payee.view import describe_balance
from splitroute_engine.turn import Answer, Turn
from splitroute_schemas import commands, finance
from splitroute_schemas.calls import CallResult
from splitroute_schemas.messages import Accrual, DebtQuery
from splitroute_schemas.news import GatewayNews, TimerFired
from splitroute_schemas.policy import DAY_MS
from splitroute_schemas.record import Record
from splitroute_schemas.topics import REWRITE_AFTER_MS

_STALLED_AFTER_MS = 3 * DAY_MS


def _put(turn: Turn[Payee], command: commands.PutPayee) -> None:
    onboarding.put(turn, command)
    payee, details = turn.state, command.details
    if details.bank_last4 and not details.problem and details.bank_ref == payee.details.bank_ref:
        payee.bank_profile_ref = details.profile_ref
    elif not payee.was_active:
        payee.bank_profile_ref = ""


def _apply_webhook(turn: Turn[Payee], news: GatewayNews) -> None:
    payouts.observe(turn, news)
    if news.accounts:
        onboarding.apply_webhook(turn, news)


def _apply_result(turn: Turn[Payee], result: CallResult) -> None:
    payee = turn.state
    payouts.observe(turn, result)
    if not any(w.kind in payouts.KINDS and result.dispatch_id in (w.dispatch_id, w.write_id) for w in payee.work):
        onboarding.apply_result(turn, result)
    elif concluded := work.conclude(turn, result, payee.policy.timing):
        payouts.concluded(turn, concluded, result)


RULES: dict[type[Record], Callable[[Turn[Payee], Any], None]] = {
    commands.PutPayee: _put,
    commands.RetryOnboarding: onboarding.retry,
    commands.DecideBankChange: bank_change.decide,
    finance.DescribeBalance: lambda _turn, _command: None,
    finance.PayOut: payouts.pay_out,
    finance.ConfirmPayout: payouts.confirm,
    finance.AdjustBalance: balance.adjust,
    finance.FreezePayee: balance.freeze,
    Accrual: balance.accrue,
    DebtQuery: balance.answer_about_debt,
    GatewayNews: _apply_webhook,
    CallResult: _apply_result,
    TimerFired: lambda _turn, _timer: None,
}


def decide_payee(payee: Payee, given: Record, now_ms: int) -> Turn[Payee]:
    """Changes `payee` in place."""
    turn = Turn(payee, now_ms)
    RULES[type(given)](turn, given)
    bank_change.plan(turn)
    balance.net_cash(turn)
    payouts.plan(turn)
    _publish(turn)
    _notice_stall(turn)
    work.pursue(turn, chain(onboarding.needs(payee), payouts.needs(payee)), payee.policy.timing)
    turn.reached(payee.usable_from_ms)
    if turn.last_event:
        # Events are kept for ever, and a name must be erasable.
        nameless = payee.published and msgspec.structs.replace(payee.published, name="")
        turn.last_event.snapshot = msgspec.json.encode(nameless).decode()
    if isinstance(given, commands.Command):
        turn.outputs.append(
            Answer(given.caller, commands.Reply(payee=payee.published, data=describe_balance(payee, now_ms)))
        )
    return turn


def _publish(turn: Turn[Payee]) -> None:
    payee, before = turn.state, turn.state.published
    account = standing(payee, turn.now_ms)
    if account != before:
        account.version, account.updated_ms = account.version + 1, turn.now_ms
        payee.published, payee.publish_again_ms = account, turn.now_ms + REWRITE_AFTER_MS
        payee.was_active = payee.was_active or account.status == "active"
        turn.outputs.append(account)
        if before is not None and account.status == before.status:
            if turn.last_event is None:
                turn.emit("account_updated")
        elif account.status in ("rejected", "action_required"):
            turn.alert(f"account_{account.status}", account.last_error)
        else:
            turn.emit(f"account_{account.status}")
    if payee.publish_again_ms and turn.reached(payee.publish_again_ms):
        payee.publish_again_ms = 0
        turn.outputs.append(account)


def _notice_stall(turn: Turn[Payee]) -> None:
    """Razorpay can leave an account unactivated without ever saying why."""
    payee, account = turn.state, turn.state.published
    if account is None or account.status != "pending":
        payee.stall_reported = False
    elif not payee.stall_reported and turn.reached(max(account.updated_ms, payee.usable_from_ms) + _STALLED_AFTER_MS):
        payee.stall_reported = True
        turn.alert("account_stalled", "the account has been pending for three days: ask Razorpay's support why")
