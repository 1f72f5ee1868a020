"""Says what commands would do, by deciding each on a copy of the state. Only the answer is sent."""

from typing import Any

import msgspec

from splitroute_engine.decide import INPUT_TYPES, Decision, decide
from splitroute_engine.turn import Answer
from splitroute_schemas.calls import Call, CallResult, FetchRefunds, ReleaseTransfer
from splitroute_schemas.codec import Decoder
from splitroute_schemas.commands import Command, Reply
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.operations import Foreseen, Preview

_COMMANDS = Decoder[Command](*(given for given in INPUT_TYPES if issubclass(given, Command)))


def preview(key: str, saved: bytes, asked: Preview, now_ms: int) -> Decision:
    if 0 < asked.caller.expires_ms < now_ms:
        return Decision([])
    foreseen = [_foresee(key, saved, encoded, now_ms) for encoded in asked.commands]
    return Decision([Answer(asked.caller, Reply(data=msgspec.json.encode(foreseen)))])


def _foresee(key: str, saved: bytes, encoded: bytes, now_ms: int) -> Foreseen:
    try:
        command = _COMMANDS.decode(encoded)
        decision = decide(key, saved, command, now_ms)
        outputs = list(decision.outputs)
        # A command that asks Razorpay first is shown as it ends if Razorpay has nothing to add.
        check = next((call for call in outputs if isinstance(call, FetchRefunds)), None)
        if check and decision.state and not any(isinstance(output, Answer) for output in outputs):
            nothing_new = CallResult(dispatch_id=check.dispatch.id, outcome="done")
            outputs += decide(key, decision.state, nothing_new, now_ms).outputs
    except Exception as error:  # looking at an order must never park it
        return Foreseen(code="PREVIEW_FAILED", message=f"the engine failed with {type(error).__name__}")
    reply = next((out.reply for out in outputs if isinstance(out, Answer) and out.caller == command.caller), Reply())
    order = msgspec.json.decode(reply.data) if reply.data else None
    calls = [call for call in outputs if isinstance(call, Call)]
    return Foreseen(
        code=reply.code,
        message=reply.message,
        order=order,
        events=[msgspec.structs.replace(event, snapshot="") for event in outputs if isinstance(event, PaymentEvent)],
        calls=[(type(call).__name__, _amount_paise(call, order)) for call in calls],
        call_payees=[call.recipient.payee_key if hasattr(call, "recipient") else "" for call in calls],
    )


def _amount_paise(call: Call, order: dict[str, Any] | None) -> int:
    if isinstance(call, ReleaseTransfer) and order:  # it names only the transfer
        released = (each for each in order["transfers"] if each["razorpay_transfer_id"] == call.transfer_id)
        return sum(each["amount_paise"] - each["reversed_paise"] for each in released)
    return getattr(call, "amount_paise", 0)
