"""A tip added after delivery. The customer pays it apart from the order, and the driver is owed all of it."""

from collections.abc import Iterator
from functools import partial

from splitroute_engine.order.additions import Tip
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.receipts import receipt
from splitroute_engine.order.split import GATEWAY_MINIMUM_PAISE
from splitroute_engine.order.state import NOBODY, Checkout, Order, Payment
from splitroute_engine.repeats import digest_of, earlier
from splitroute_engine.turn import Answer, Refusal, Work
from splitroute_engine.work import Need
from splitroute_schemas.calls import CallResult, CreateOrder, Dispatch
from splitroute_schemas.commands import Reply
from splitroute_schemas.facts import PaymentFact
from splitroute_schemas.finance import AddTip

CREATE = "create_tip_order"

TIPS_MAX = 10
_WAITING_CALLERS_MAX = 20


def add(turn: OrderTurn, command: AddTip) -> None:
    order, digest = turn.state, digest_of(command.amount_paise, command.wallet)
    tip = earlier(order.tips, command.idempotency_key, digest) or _new(turn, command, digest)
    if tip.wallet or tip.razorpay_order_id:
        turn.succeeded.append(command.caller)
    else:
        tip.waiting = [*tip.waiting, command.caller][-_WAITING_CALLERS_MAX:]


def needs(order: Order) -> Iterator[Need]:
    for number, tip in enumerate(order.tips):
        if tip.waiting:
            yield Need(CREATE, str(number), partial(_create_order, order.terms.number, tip.amount_paise))


def created(turn: OrderTurn, work: Work, result: CallResult) -> None:
    """As at checkout, an unknown outcome needs no look-up."""
    order, tip = turn.state, turn.state.tips[int(work.subject)]
    callers, tip.waiting = tip.waiting, []
    if result.outcome != "done":
        refused = Reply(code="GATEWAY_REFUSED", message=f"Razorpay refused the order: {result.error}")
        silent = Reply(code="GATEWAY_UNAVAILABLE", message="Razorpay did not answer: try again")
        turn.outputs.extend(Answer(caller, refused if result.outcome == "refused" else silent) for caller in callers)
        return
    tip.razorpay_order_id = result.razorpay_order_id
    checkout = Checkout(
        number=len(order.checkouts) + 1,
        status="tip",
        amount_paise=tip.amount_paise,
        transfer_paise=0,
        restaurant=NOBODY,
        created_ms=turn.now_ms,
        razorpay_order_id=tip.razorpay_order_id,
    )
    order.checkouts.append(checkout)
    turn.emit("tip_order_created", tip.amount_paise, tip.razorpay_order_id)
    turn.succeeded += callers


def takes(turn: OrderTurn, payment: Payment, fact: PaymentFact) -> bool:
    """Whether this capture, of the right amount, pays a tip."""
    tip = next((tip for tip in turn.state.tips if tip.razorpay_order_id == fact.razorpay_order_id), None)
    if tip is None or tip.is_paid or fact.status == "refunded":
        return False
    tip.payment_id, payment.is_tip = payment.id, True
    turn.emit("tip_added", tip.amount_paise, payment.id, driver_id=turn.state.driver_id)
    turn.emit("tip_captured", tip.amount_paise, payment.id)  # one from a wallet never passes through Razorpay
    return True


def _new(turn: OrderTurn, command: AddTip, digest: bytes) -> Tip:
    order = turn.state
    if order.terms.fulfilment != "delivery":
        raise Refusal("NO_DRIVER_NEEDED", f"an order with fulfilment {order.terms.fulfilment} has no driver to tip")
    if order.status != "delivered":
        raise Refusal("NOT_DELIVERED", "a tip can be added only to an order that was delivered")
    if not command.wallet and command.amount_paise < GATEWAY_MINIMUM_PAISE:
        raise Refusal("AMOUNT_TOO_SMALL", "Razorpay takes no less than one rupee", "amount_paise")
    if len(order.tips) >= TIPS_MAX:
        raise Refusal("TOO_MANY_CHANGES", f"an order can have at most {TIPS_MAX} tips")
    tip = Tip(
        idempotency_key=command.idempotency_key,
        digest=digest,
        amount_paise=command.amount_paise,
        at_ms=turn.now_ms,
        wallet=command.wallet,
    )
    order.tips.append(tip)
    if tip.wallet:
        turn.emit("tip_added", tip.amount_paise, driver_id=order.driver_id, wallet=tip.wallet)
    return tip


def _create_order(order_number: str, amount_paise: int, *, dispatch: Dispatch) -> CreateOrder:
    name = receipt(f"{order_number}-tip", dispatch.id, "-")
    return CreateOrder(dispatch=dispatch, amount_paise=amount_paise, receipt=name)
