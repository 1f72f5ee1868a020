"""Commands, webhooks, calls, notices and timers in plain words. A name that is not listed is spelt out."""

from splitroute_api.operations.sentences import spelt_out, with_reason
from splitroute_schemas.operations import Activity

# Each completes "A request to ..." or "We asked Razorpay to ...".
COMMANDS = {
    "PlaceOrder": "place or change the order",
    "AdoptOrder": "take over the order",
    "StartCheckout": "open checkout",
    "ConfirmSignature": "confirm the app's payment",
    "Accept": "accept the order",
    "Reject": "reject the order",
    "Cancel": "cancel the order",
    "AssignDriver": "assign a driver",
    "PickUp": "record the pickup",
    "Deliver": "record the delivery",
    "CloseUndelivered": "close the order as undelivered",
    "RetryRefund": "retry the refund",
    "MarkManuallyRefunded": "close the refund by hand",
    "RetryNow": "do the waiting work now",
    "Resume": "apply the parked inputs",
    "RefundPart": "refund part of the order",
    "Compensate": "compensate a payee",
    "AddTip": "add a tip",
    "AssignDispute": "say who bears the dispute",
    "PayOut": "pay the balance out",
    "ConfirmPayout": "record the bank's word on a payout",
    "AdjustBalance": "change the balance by hand",
    "FreezePayee": "freeze or unfreeze the payee",
    "PutPayee": "save the payee's details",
}
CALLS = {
    "CreateOrder": "open checkout",
    "CapturePayment": "capture the payment",
    "CreateTransfer": "create a transfer on hold",
    "ReleaseTransfer": "release a transfer",
    "ReverseTransfer": "take back a transfer",
    "CreateRefund": "refund the customer",
    "CreditWallet": "credit the customer's wallet",
    "FetchPayment": "show the payment",
    "FetchPayments": "list the payments",
    "FetchTransfer": "show a transfer",
    "FetchTransfers": "list the transfers",
    "FetchRefund": "show the refund",
    "FetchRefunds": "list the refunds",
    "FetchAccount": "show the account",
    "CreateAccount": "open an account",
    "FetchDispute": "show the dispute",
    "SendPayout": "send a payout",
    "SetBank": "save the bank details",
}
_CALL_ENDINGS = {
    "sent": "and have no answer yet",
    "done": "and it did",
    "refused": "and it refused",
    "deferred": "and it could not just then",
    "unknown": "and could not tell whether it had",
}
_NOT_ASKED = {
    "paused": "was held back by a pause",
    "blocked": "was not made, since the payee cannot be paid now",
    "expired": "did not get its turn in time",
}
_ENDINGS = {
    "waiting": "came early, and is waiting",
    "expired": "came too late, and was dropped",
    "retrying": "could not be sent yet, and is being retried",
    "failed": "failed",
}


def of_intended_call(name: str) -> str:
    return f"We will ask {_asked(name)} to {_task(name)}"


def of_activity(entry: Activity) -> str:
    ending = _ENDINGS.get(entry.outcome, f"was {entry.outcome}")
    match entry.kind:
        case "command":
            return with_reason(f"A request to {COMMANDS.get(entry.name, spelt_out(entry.name))} {ending}", entry.detail)
        case "webhook":
            return f"Razorpay reported: {spelt_out(entry.name)}"
        case "call":
            return with_reason(_of_call(entry.name, entry.outcome), entry.detail)
        case "notice":
            return with_reason(f"The notice \u201c{spelt_out(entry.name)}\u201d {ending}", entry.detail)
        case "timer":
            return "A timer rang"


def _of_call(name: str, outcome: str) -> str:
    if outcome in _NOT_ASKED:
        return f"A call to {_task(name)} {_NOT_ASKED[outcome]}"
    return f"We asked {_asked(name)} to {_task(name)}, {_CALL_ENDINGS.get(outcome, outcome)}"


def _task(call_name: str) -> str:
    return CALLS.get(call_name) or spelt_out(call_name) or "do something"


def _asked(call_name: str) -> str:
    return "the platform" if call_name == "CreditWallet" else "Razorpay"
