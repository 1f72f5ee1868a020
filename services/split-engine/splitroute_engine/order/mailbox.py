"""Commands from Kafka. They can come twice or early, and nobody is there to take a 409 and try again."""

from collections.abc import Callable

from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.state import EarlyCommand
from splitroute_engine.turn import Answer, Refusal
from splitroute_schemas.commands import Accept, Command, Deliver, PickUp, Reject
from splitroute_schemas.policy import DAY_MS
from splitroute_schemas.refusals import RESTAURANT_NEEDED
from splitroute_schemas.state import pack, unpack

Apply = Callable[[OrderTurn, Command], None]

_CAN_WAIT: dict[str, type[Command]] = {command.__name__: command for command in (Accept, Reject, PickUp, Deliver)}
_TOO_EARLY = ("NOT_PAID", "NOT_ACCEPTED", "NO_DRIVER_ASSIGNED", "WRONG_DRIVER")
_WAIT_MS_MAX = DAY_MS
_WAITING_MAX = 20
_IDS_KEPT = 200


def receive(turn: OrderTurn, command: Command, apply: Apply) -> None:
    """`apply` must refuse before it changes anything."""
    order, name = turn.state, type(command).__name__
    if command.caller.command_id in order.command_ids:
        return
    try:
        apply(turn, command)
    except Refusal as refusal:
        if not order.sequence or refusal.reply.code == RESTAURANT_NEEDED:  # the same id may come again
            raise
        if name in _CAN_WAIT and refusal.reply.code in _TOO_EARLY and len(order.early_commands) < _WAITING_MAX:
            order.early_commands.append(EarlyCommand(name=name, packed=pack(command), since_ms=turn.now_ms))
            turn.emit("command_waiting", command_id=command.caller.command_id, code=refusal.reply.code)
            turn.outputs.append(Answer(command.caller, refusal.reply, waiting=True))
        else:
            _refuse(turn, command, refusal)
    order.command_ids = [*order.command_ids, command.caller.command_id][-_IDS_KEPT:]


def try_again(turn: OrderTurn, apply: Apply) -> None:
    """Applies whatever has been waiting for this input, and then whatever was waiting for that."""
    waiting = turn.state.early_commands
    while waiting and (done := next((early for early in waiting if _is_settled(turn, early, apply)), None)):
        waiting.remove(done)


def _is_settled(turn: OrderTurn, early: EarlyCommand, apply: Apply) -> bool:
    command = unpack(early.packed, _CAN_WAIT[early.name])
    try:
        apply(turn, command)
    except Refusal as refusal:
        if refusal.reply.code in _TOO_EARLY and not turn.reached(early.since_ms + _WAIT_MS_MAX):
            return False
        _refuse(turn, command, refusal)
    return True


def _refuse(turn: OrderTurn, command: Command, refusal: Refusal) -> None:
    turn.emit("command_refused", command_id=command.caller.command_id, code=refusal.reply.code, reason=str(refusal))
    turn.outputs.append(Answer(command.caller, refusal.reply))
