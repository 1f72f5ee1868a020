"""Changing the bank of an account that has been active, which is how a thief would redirect a payee's money."""

from functools import partial

from msgspec.structs import replace

from splitroute_engine.payee.state import BankChange, Payee
from splitroute_engine.turn import Refusal, Turn
from splitroute_engine.work import Need
from splitroute_schemas.calls import CallResult, SetBank
from splitroute_schemas.commands import DecideBankChange, PutPayee
from splitroute_schemas.policy import DAY_MS

SEND = "change_bank"

# A thief would change the contacts first, so that the warning went to them.
_NEW_CONTACTS_MS = 7 * DAY_MS


def request(turn: Turn[Payee], command: PutPayee) -> None:
    payee, details, change = turn.state, command.details, turn.state.bank_change
    if turn.now_ms >= payee.earlier_until_ms and details.profile_ref != payee.details.profile_ref:
        payee.earlier_profile_ref, payee.earlier_until_ms = payee.details.profile_ref, turn.now_ms + _NEW_CONTACTS_MS
    if details.bank_ref in ("", payee.details.bank_ref, change and change.bank_ref):
        return
    if details.problem or not details.bank_last4:
        raise Refusal("ACCOUNT_CHANGE_REFUSED", f"new bank details must be valid: {details.problem}", "bank")
    if change and change.approved_ms and not change.sent:
        raise Refusal("ACCOUNT_CHANGE_REFUSED", "an approved change of bank is still being sent to Razorpay", "bank")
    if change and change.bank_last4 == details.bank_last4 and not change.approved_ms:
        # An approver tells accounts apart by these digits, so one must not be swapped for its lookalike.
        raise Refusal("ACCOUNT_CHANGE_REFUSED", "decline the change that is waiting before asking for this one", "bank")
    payee.bank_change = BankChange(
        profile_ref=details.profile_ref,
        bank_ref=details.bank_ref,
        bank_last4=details.bank_last4,
        requested_by=command.requested_by,
    )
    message = f"the payee's releases wait until a second person approves the account ending {details.bank_last4}"
    turn.alert(
        "bank_change_requested",
        message,
        requested_by=command.requested_by,
        bank_last4=details.bank_last4,
        earlier_profile_ref=payee.earlier_profile_ref if turn.now_ms < payee.earlier_until_ms else details.profile_ref,
    )


def decide(turn: Turn[Payee], command: DecideBankChange) -> None:
    payee, change = turn.state, turn.state.bank_change
    if (
        change is None
        or change.bank_last4 != command.bank_last4
        or command.requested_by not in ("", change.requested_by)
    ):
        raise Refusal("NO_BANK_CHANGE", "no change to an account with those last digits is waiting", "bank_last4")
    if change.approved_ms:
        if not command.approve:
            raise Refusal("ACCOUNT_CHANGE_REFUSED", "the change is already approved: request another")
    elif not command.approve:
        payee.bank_change = None
        turn.emit("bank_change_declined", admin=command.admin)
    elif command.admin.casefold() == change.requested_by.casefold():
        raise Refusal("SECOND_PERSON_NEEDED", "whoever asked for a change of bank cannot approve it", "admin")
    else:
        change.approved_ms = turn.now_ms
        turn.emit("bank_change_approved", admin=command.admin)


def plan(turn: Turn[Payee]) -> None:
    payee, change = turn.state, turn.state.bank_change
    if turn.reached(payee.releases_wait_until_ms) and change and change.sent:
        payee.bank_change = None
        turn.emit("bank_change_completed")


def need(payee: Payee) -> Need | None:
    change = payee.bank_change
    if change is None or not change.approved_ms or change.sent:
        return None
    send = partial(SetBank, account_id=payee.account_id, product_id=payee.product_id, profile_ref=change.profile_ref)
    return Need(SEND, change.bank_ref, send)


def concluded(turn: Turn[Payee], result: CallResult) -> None:
    payee, change = turn.state, turn.state.bank_change
    if change and result.outcome == "done":
        change.sent, payee.bank_profile_ref = True, change.profile_ref
        payee.releases_wait_until_ms = change.approved_ms + payee.policy.bank_change_wait_ms
        payee.details = replace(payee.details, bank_ref=change.bank_ref, bank_last4=change.bank_last4)
        turn.emit("bank_changed", bank_last4=change.bank_last4)
    elif result.outcome == "refused":
        payee.bank_change = None
        turn.alert("bank_change_refused", f"the bank is unchanged; ask Razorpay's support to change it: {result.error}")
