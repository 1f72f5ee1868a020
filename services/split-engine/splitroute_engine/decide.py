"""`decide`: a pure function from a key's state and one input to its next state and its outputs."""

from typing import NamedTuple

import msgspec

from splitroute_engine.order import gateway
from splitroute_engine.order.decide import RULES as ORDER_RULES
from splitroute_engine.order.decide import decide_order
from splitroute_engine.order.placing import new_order
from splitroute_engine.order.state import Order
from splitroute_engine.order.view import describe
from splitroute_engine.payee import onboarding
from splitroute_engine.payee.decide import RULES as PAYEE_RULES
from splitroute_engine.payee.decide import decide_payee
from splitroute_engine.payee.state import Payee
from splitroute_engine.turn import Answer, Output, Refusal, Turn
from splitroute_schemas.commands import Command, Describe, PlaceOrder, PutPayee, Reply
from splitroute_schemas.events import is_payee_key
from splitroute_schemas.news import GatewayNews, TimerFired
from splitroute_schemas.record import Record

State = Order | Payee

INPUT_TYPES: set[type[Record]] = {*ORDER_RULES, *PAYEE_RULES, Describe}
STATE_BYTES_MAX = 256 * 1024

_pack = msgspec.msgpack.Encoder().encode
_unpack_order = msgspec.msgpack.Decoder(Order).decode
_unpack_payee = msgspec.msgpack.Decoder(Payee).decode


class StateTooLarge(Exception):
    pass


class Decision(NamedTuple):
    """`state` is the very object that was given if nothing changed, and `due_ms` then means nothing."""

    state: State | None
    due_ms: int
    outputs: list[Output]


def decide(key: str, state: State | None, given: Record, now_ms: int) -> Decision:
    if isinstance(given, Command):
        if 0 < given.caller.expires_ms < now_ms:
            return Decision(state, 0, [])
        try:
            return _command(key, state, given, now_ms)
        except Refusal as refusal:
            return Decision(state, 0, [Answer(given.caller, refusal.reply)])
    if isinstance(given, GatewayNews) and not _concerns(state, given):
        return Decision(state, 0, [] if given.looked_up else [given])
    if state is None:
        return Decision(None, 0, [])
    return _step(state, given, max(now_ms, given.at_ms) if isinstance(given, TimerFired) else now_ms)


def _command(key: str, state: State | None, command: Command, now_ms: int) -> Decision:
    if state is None:
        if isinstance(command, PlaceOrder) and not is_payee_key(key):
            return _step(new_order(key, command, now_ms), command, now_ms)
        if isinstance(command, PutPayee) and is_payee_key(key):
            return _step(Payee(key=key, details=command.details, policy=command.policy), command, now_ms)
        if is_payee_key(key):
            raise Refusal("PAYEE_NOT_FOUND", f"there is no {key}")
        raise Refusal("ORDER_NOT_FOUND", f"there is no order {key}", "order_id")
    if isinstance(command, Describe):
        reply = Reply(data=describe(state)) if isinstance(state, Order) else Reply(payee=state.published)
        return Decision(state, 0, [Answer(command.caller, reply)])
    return _step(state, command, now_ms)


def _step(state: State, given: Record, now_ms: int) -> Decision:
    # Packing is by far the quickest deep copy, and it also measures the state and shows whether it changed.
    before = _pack(state)
    turn: Turn[Order] | Turn[Payee]
    if isinstance(state, Order):
        turn = decide_order(_unpack_order(before), given, now_ms)
    else:
        turn = decide_payee(_unpack_payee(before), given, now_ms)
    after = _pack(turn.state)
    if len(after) > STATE_BYTES_MAX:
        raise StateTooLarge(f"the state would be {len(after)} bytes, and the limit is {STATE_BYTES_MAX}")
    if turn.deleted:
        return Decision(None, 0, turn.outputs)
    unchanged = after == before and not isinstance(given, TimerFired)
    return Decision(state if unchanged else turn.state, turn.due_ms, turn.outputs)


def _concerns(state: State | None, news: GatewayNews) -> bool:
    if isinstance(state, Order):
        return gateway.concerns(state, news)
    return state is not None and onboarding.concerns(state, news)
