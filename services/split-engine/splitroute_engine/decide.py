"""`decide`: a pure function from a key's state and one input to its next state and its outputs."""

from msgspec import Struct

from splitroute_engine.order import gateway
from splitroute_engine.order.decide import RULES as ORDER_RULES
from splitroute_engine.order.decide import decide_order
from splitroute_engine.order.parties import is_strangers
from splitroute_engine.order.placing import new_order
from splitroute_engine.order.state import Order
from splitroute_engine.order.view import describe
from splitroute_engine.payee import onboarding, payouts
from splitroute_engine.payee.decide import RULES as PAYEE_RULES
from splitroute_engine.payee.decide import decide_payee
from splitroute_engine.payee.state import Payee
from splitroute_engine.settlement import Settlement, decide_settlement
from splitroute_engine.turn import Answer, BrokenInvariant, Output, Refusal
from splitroute_schemas.commands import AdoptOrder, Command, Describe, PlaceOrder, PutPayee, Reply
from splitroute_schemas.events import SETTLEMENT_PREFIX, is_payee_key
from splitroute_schemas.messages import Message
from splitroute_schemas.news import GatewayNews, TimerFired
from splitroute_schemas.record import Record
from splitroute_schemas.settlements import BookSettlement
from splitroute_schemas.state import pack, unpack

INPUT_TYPES: set[type[Record]] = {*ORDER_RULES, *PAYEE_RULES, Describe, BookSettlement}
STATE_BYTES_MAX = 256 * 1024


class StateTooLarge(Exception):
    pass


class Decision(Struct, gc=False):
    """`state` is empty if the key is to be deleted, and None if neither it nor its timer has changed."""

    outputs: list[Output]
    state: bytes | None = None
    due_ms: int = 0


def decide(key: str, saved: bytes, given: Record, now_ms: int) -> Decision:
    """State comes and goes as bytes, so a decision that raises halfway has changed nothing."""
    if key.startswith(SETTLEMENT_PREFIX):
        return _settle(key, saved, given, now_ms) if isinstance(given, BookSettlement) else Decision([])
    state: Order | Payee | None = None
    if saved:
        state = unpack(saved, Payee) if is_payee_key(key) else unpack(saved, Order)
    if isinstance(given, Command):
        if 0 < given.caller.expires_ms < now_ms:
            return Decision([])
        try:
            return _command(state or _new(key, given, now_ms), saved, given, now_ms)
        except Refusal as refusal:
            return Decision([Answer(given.caller, refusal.reply)])
    if isinstance(given, GatewayNews):
        if not _concerns(state, given):
            return Decision([] if given.looked_up else [given])
        if isinstance(state, Order) and given.event_id in state.event_ids:
            return Decision([])
    if isinstance(given, Message):
        if state is None:
            raise BrokenInvariant(f"{given.sender} wrote to {key}, which does not exist")
        if not state.hears(given):
            return Decision([])
    if state is None:
        return Decision([])
    return _step(state, saved, given, max(now_ms, given.at_ms) if isinstance(given, TimerFired) else now_ms)


def _settle(key: str, saved: bytes, told: BookSettlement, now_ms: int) -> Decision:
    settlement = unpack(saved, Settlement) if saved else Settlement(key=key)
    return Decision(decide_settlement(settlement, told, now_ms).outputs, pack(settlement))


def _new(key: str, command: Command, now_ms: int) -> Order | Payee:
    if is_payee_key(key):
        if isinstance(command, PutPayee):
            return Payee(key=key, details=command.details, policy=command.policy)
        raise Refusal("PAYEE_NOT_FOUND", f"there is no {key}")
    if isinstance(command, PlaceOrder):
        return new_order(key, command, now_ms)
    raise _no_order(key)


def _no_order(key: str) -> Refusal:
    return Refusal("ORDER_NOT_FOUND", f"there is no order {key}", "order_id")


def _command(state: Order | Payee, saved: bytes, command: Command, now_ms: int) -> Decision:
    if isinstance(state, Order) and is_strangers(state, command):
        raise _no_order(state.key)
    if isinstance(state, Order) and state.adopting and not isinstance(command, AdoptOrder):
        raise Refusal("ORDER_NOT_FOUND", f"order {state.key} is still being checked against the gateway", "order_id")
    if not isinstance(command, Describe):
        return _step(state, saved, command, now_ms)
    reply = Reply(data=describe(state)) if isinstance(state, Order) else Reply(payee=state.published)
    return Decision([Answer(command.caller, reply)])


def _step(state: Order | Payee, saved: bytes, given: Record, now_ms: int) -> Decision:
    turn = decide_order(state, given, now_ms) if isinstance(state, Order) else decide_payee(state, given, now_ms)
    after = b"" if turn.deleted else pack(state)
    if len(after) > STATE_BYTES_MAX:
        raise StateTooLarge(f"the state would be {len(after)} bytes, and the limit is {STATE_BYTES_MAX}")
    if after == saved and not isinstance(given, TimerFired):
        return Decision(turn.outputs)
    return Decision(turn.outputs, after, turn.due_ms)


def _concerns(state: Order | Payee | None, news: GatewayNews) -> bool:
    if isinstance(state, Order):
        return gateway.concerns(state, news)
    return state is not None and (onboarding.concerns(state, news) or payouts.concerns(state, news))
