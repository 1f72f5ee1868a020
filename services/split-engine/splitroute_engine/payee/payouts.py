"""Paying a balance out. The amount leaves the balance as the payout is decided, so no other run can pay it too."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from splitroute_engine.accounts import BANK, GATEWAY_BALANCE, GATEWAY_FEES, PAYABLES, Entry
from splitroute_engine.order.split import GATEWAY_MINIMUM_PAISE
from splitroute_engine.payee.balance import post
from splitroute_engine.payee.standing import standing
from splitroute_engine.payee.state import Payee, Payout
from splitroute_engine.turn import Refusal, Turn, Work
from splitroute_engine.work import Need, find
from splitroute_schemas.calls import CallResult, FetchTransfer, Recipient, SendPayout
from splitroute_schemas.facts import Facts, TransferFact
from splitroute_schemas.finance import ConfirmPayout, PayOut, PayoutMethod

SEND = "send_payout"
_FETCH = "fetch_payout"
KINDS = (SEND, _FETCH)

_ENDED_KEPT = 40
_OPEN_MAX = 40
_LAGS_AFTER_UNKNOWN = 3


def pay_out(turn: Turn[Payee], command: PayOut) -> None:
    payee = turn.state
    if _find(payee, command.run_id):
        return
    if command.run_ms <= payee.payouts_forgotten_ms:
        raise Refusal("REQUEST_TOO_OLD", "the run is so old that it may have paid this payee already")
    if refusal := obstacle(payee, command.method, turn.now_ms):
        raise refusal
    amount = min(command.amount_paise, payee.available_paise)
    if amount < GATEWAY_MINIMUM_PAISE:
        raise Refusal("NOTHING_TO_PAY", f"only {amount} paise can be paid now, and the least is one rupee")
    payout = Payout(
        run_id=command.run_id,
        run_ms=command.run_ms,
        method=command.method,
        amount_paise=amount,
        bank_profile_ref=payee.bank_profile_ref if command.method == "bank_file" else "",
        bank_ref=payee.details.bank_ref,
        bank_last4=payee.details.bank_last4,
    )
    payee.payouts.append(payout)
    _announce(turn, "payout_begun", payout, None, admin=command.admin, bank_profile_ref=payout.bank_profile_ref)


def obstacle(payee: Payee, method: PayoutMethod, now_ms: int) -> Refusal | None:
    account = standing(payee, now_ms)
    if payee.frozen:
        return Refusal("PAYEE_FROZEN", "the payee is frozen")
    if account.bank_change:
        return Refusal("PAYEE_NOT_PAYABLE", "the payee's bank details are being changed")
    if method == "direct_transfer" and account.status != "active":
        return Refusal("PAYEE_NOT_PAYABLE", f"the payee's account is {account.status}")
    # Until an account has been active, its bank can be changed with no second person.
    if method == "bank_file" and not (payee.was_active and payee.bank_profile_ref):
        return Refusal("PAYEE_NOT_PAYABLE", "the payee has no bank account that Razorpay has verified")
    if sum(payout.status == "sending" for payout in payee.payouts) >= _OPEN_MAX:
        return Refusal("PAYEE_NOT_PAYABLE", f"{_OPEN_MAX} of the payee's payouts are still to be confirmed")
    return None


def is_held(payee: Payee, payout: Payout) -> bool:
    """Whether something has happened since it was decided that should keep it out of a bank file."""
    has_moved = payee.bank_change is not None or payout.bank_ref != payee.details.bank_ref
    return payout.status == "sending" and (payee.frozen or has_moved)


def confirm(turn: Turn[Payee], command: ConfirmPayout) -> None:
    payout = _find(turn.state, command.run_id)
    if payout is None or payout.method != "bank_file":
        raise Refusal("PAYOUT_NOT_FOUND", "the run's bank file has no line for this payee, or it is too old to change")
    if command.amount_paise != payout.amount_paise:
        raise Refusal("PAYOUT_MISMATCH", f"the payout is of {payout.amount_paise} paise", "amount_paise")
    before = replace(payout)
    if payout.status == "sending" and command.error:
        _fail(turn, payout, command.error)
    elif payout.status == "sending":
        payout.status, payout.utr = "paid", command.utr
        _announce(turn, "payout_paid", payout, before, admin=command.admin)
    elif payout.status == "failed":
        if not command.error:
            raise _recorded("failed: if it was paid after all, book an adjustment")
    elif command.utr != payout.utr:
        # A bank that rejects a file sent twice says nothing about the payment that it made the first time.
        raise _recorded(f"paid, under {payout.utr}: only a return of that payment can undo it")
    elif command.error and not payout.returned_paise:
        payout.returned_paise, payout.error = payout.amount_paise, command.error
        _announce(turn, "payout_returned", payout, before, message=f"the bank returned a payout: {command.error}")
    elif payout.returned_paise and not command.error:
        raise _recorded("returned: if it was paid after all, book an adjustment")


def _recorded(how: str) -> Refusal:
    return Refusal("PAYOUT_MISMATCH", f"the payout was already recorded as {how}", "utr")


def concerns(payee: Payee, news: Facts) -> bool:
    return any(_behind(payee, fact) for fact in news.transfers)


def observe(turn: Turn[Payee], facts: Facts) -> None:
    """A payout only moves forward, so stale news changes nothing."""
    for fact in facts.transfers:
        if (payout := _behind(turn.state, fact)) is None:
            continue
        if payout.razorpay_id not in ("", fact.id):
            message = "Razorpay has made a second transfer for one payout: reverse it in its dashboard"
            turn.alert("payout_made_twice", message, fact.amount_paise, fact.id, run_id=payout.run_id)
            continue
        before, payout.razorpay_id = replace(payout), fact.id
        if fact.status in ("processed", "partially_reversed", "reversed"):
            _processed(turn, payout, before, fact)
        elif fact.status == "failed" and payout.status == "sending":
            _fail(turn, payout, fact.error or "Razorpay gave no reason")


def concluded(turn: Turn[Payee], done: Work, result: CallResult) -> None:
    """Called after the result's facts are applied. A repeat, or the look after its refusal, found any transfer."""
    payout = _find(turn.state, done.subject)
    if done.kind != SEND or payout is None or payout.status != "sending" or payout.razorpay_id:
        return
    _note_doubt(turn, payout, done)
    is_sure = not done.ever_unknown or (result.outcome == "refused" and done.sent_ms >= payout.sure_ms)
    if result.outcome in ("refused", "blocked") and is_sure:
        _fail(turn, payout, result.error)


def plan(turn: Turn[Payee]) -> None:
    payee = turn.state
    ended = [payout for payout in payee.payouts if payout.status != "sending"]
    for payout in ended[:-_ENDED_KEPT]:
        payee.payouts.remove(payout)
        payee.payouts_forgotten_ms = max(payee.payouts_forgotten_ms, payout.run_ms)


def needs(payee: Payee) -> Iterator[Need]:
    for payout in payee.payouts:
        if payout.method != "direct_transfer" or payout.status == "failed":
            continue
        if not payout.razorpay_id:
            version = payee.published.version if payee.published else 0
            to = Recipient(payee_key=payee.key, version=version, account_id=payee.account_id)
            send = partial(SendPayout, reference=payout.run_id, recipient=to, amount_paise=payout.amount_paise)
            if payout.sure_ms and (sending := find(payee, SEND, payout.run_id)) and sending.ever_unknown:
                send = partial(send, doubt_from_ms=sending.started_ms, doubt_until_ms=payout.sure_ms)
            yield Need(SEND, payout.run_id, send)
        elif payout.status == "sending" or payout.fee_paise is None:
            fetch = partial(FetchTransfer, transfer_id=payout.razorpay_id)
            yield Need(_FETCH, payout.run_id, fetch, delay_ms=payee.policy.timing.first_poll_ms)


def _note_doubt(turn: Turn[Payee], payout: Payout, sending: Work) -> None:
    """A request that got no answer may still be on its way, and succeed after a later one was refused."""
    if sending.failures != payout.failures_seen:
        payout.failures_seen = sending.failures
        payout.sure_ms = turn.now_ms + _LAGS_AFTER_UNKNOWN * turn.state.policy.timing.list_lag_ms


def _processed(turn: Turn[Payee], payout: Payout, before: Payout, fact: TransferFact) -> None:
    reversed_paise = payout.amount_paise if fact.status == "reversed" else fact.reversed_paise
    payout.status, payout.error = "paid", ""
    payout.returned_paise = max(payout.returned_paise, reversed_paise)
    payout.fee_paise = payout.fee_paise if fact.fee_paise is None else max(fact.fee_paise, payout.fee_paise or 0)
    if before.status == "failed":
        message = "a payout that had failed has gone through, and is taken off the balance again"
        _announce(turn, "payout_paid_after_failing", payout, before, message=message)
    elif before.status == "sending":
        _announce(turn, "payout_paid", payout, before)
    elif payout.returned_paise > before.returned_paise:
        _announce(turn, "payout_returned", payout, before, message="a payout was reversed outside splitroute")
    elif payout.fee_paise != before.fee_paise:
        _announce(turn, "payout_fee_reported", payout, before)


def _fail(turn: Turn[Payee], payout: Payout, error: str) -> None:
    before, payout.status, payout.error = replace(payout), "failed", error
    _announce(turn, "payout_failed", payout, before, message=f"the payout failed, and is back in the balance: {error}")


def _announce(turn: Turn[Payee], name: str, payout: Payout, before: Payout | None, **details: str) -> None:
    """With a message, it is an alert."""
    details |= {"run_id": payout.run_id, "method": payout.method, "status": payout.status}
    details |= {"utr": payout.utr, "error": payout.error, "returned_paise": str(payout.returned_paise)}
    event = turn.emit(name, payout.amount_paise, payout.razorpay_id, **details)
    event.alert = "message" in details
    undone = [(credit, debit, paise) for debit, credit, paise in _entries(turn.state.key, before)] if before else []
    post(event, turn.state, [*undone, *_entries(turn.state.key, payout)])


def _entries(key: str, payout: Payout) -> Iterator[Entry]:
    if payout.status == "sending":
        yield (PAYABLES, key), ("payouts_in_transit", key), payout.amount_paise
    elif payout.status == "paid":
        source = BANK if payout.method == "bank_file" else GATEWAY_BALANCE
        yield (PAYABLES, key), source, payout.amount_paise - payout.returned_paise
        yield GATEWAY_FEES, GATEWAY_BALANCE, payout.fee_paise or 0


def _find(payee: Payee, run_id: str) -> Payout | None:
    return next((payout for payout in payee.payouts if payout.run_id == run_id), None)


def _behind(payee: Payee, fact: TransferFact) -> Payout | None:
    payout = _find(payee, fact.reference) if fact.is_direct and fact.recipient == payee.account_id else None
    is_ours = payout and payout.method == "direct_transfer" and payout.amount_paise == fact.amount_paise
    return payout if is_ours else None
