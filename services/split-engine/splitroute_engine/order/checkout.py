"""Getting a Razorpay order for the customer to pay."""

from collections.abc import Iterator

import msgspec

from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.receipts import receipt
from splitroute_engine.order.split import split, total_of
from splitroute_engine.order.state import Checkout, Order, recipient_of
from splitroute_engine.turn import Answer, Refusal
from splitroute_engine.work import Need
from splitroute_schemas.calls import CallResult, CreateOrder, Dispatch, NewTransfer, Recipient
from splitroute_schemas.commands import Reply, StartCheckout
from splitroute_schemas.refusals import RESTAURANT_NEEDED

CREATE_ORDER = "create_order"

_CHECKOUTS_MAX = 100
_WAITING_CALLERS_MAX = 100


def start(turn: OrderTurn, command: StartCheckout) -> None:
    """Answers at once if there is a Razorpay order for the order as it stands, and otherwise when one is made."""
    order, restaurant = turn.state, command.restaurant
    parts = split(order.terms, order.policy)
    if order.is_canceled:
        raise Refusal("ORDER_CANCELED", "the order is canceled")
    if order.paid_ms:
        raise Refusal("ALREADY_PAID", "the order is already paid")
    if order.is_cash:
        raise Refusal("COD_ORDER", "a cash-on-delivery order is not paid online")
    if restaurant is None or restaurant.payee_id != order.terms.restaurant_id:
        raise Refusal(RESTAURANT_NEEDED, order.terms.restaurant_id)
    if not restaurant.available:
        raise Refusal("RESTAURANT_UNAVAILABLE", "the restaurant is closed or not approved")
    if not restaurant.active:
        raise Refusal("RESTAURANT_NOT_LINKED", "the restaurant has no active Razorpay account")
    if parts.online == 0:
        raise Refusal("WALLET_ONLY_ORDER", "nothing is left to pay online: confirm the wallet debit instead")
    current = order.current_checkout()
    if current is None:
        rides, recipient = order.policy.restaurant_transfer_source == "order", recipient_of("restaurant", restaurant)
        if len(order.checkouts) >= _CHECKOUTS_MAX:
            raise Refusal("TOO_MANY_CHANGES", f"an order can have at most {_CHECKOUTS_MAX} Razorpay orders")
        current = _request(turn, parts.online, parts.restaurant_transfer if rides else 0, recipient)
    order.shares[0].debt = "to_ask" if restaurant.in_debt and order.policy.recovers_debts else ""
    still_waiting = [caller for caller in order.awaiting_checkout if not 0 < caller.expires_ms <= turn.now_ms]
    order.awaiting_checkout = [*still_waiting, command.caller][-_WAITING_CALLERS_MAX:]
    if current.status == "open":
        _answer(turn, _ready(order, current))


def supersede(turn: OrderTurn, code: str = "ORDER_CHANGED", message: str = "the order was changed meanwhile") -> None:
    current = turn.state.current_checkout()
    if current is not None:
        current.status = "superseded"
    _answer(turn, Reply(code=code, message=message))


def needs(order: Order) -> Iterator[Need]:
    current = order.current_checkout()
    if current is not None and current.status == "requested":
        yield Need(CREATE_ORDER, str(current.number), lambda dispatch: _create_order(order, current, dispatch))


def created(turn: OrderTurn, result: CallResult) -> None:
    """An unknown outcome needs no look-up: a Razorpay order whose id we did not get is one that nobody can pay."""
    order = turn.state
    current = order.checkouts[-1]
    if result.outcome == "done":
        current.status, current.razorpay_order_id = "open", result.razorpay_order_id
        turn.emit("razorpay_order_created", current.amount_paise, current.razorpay_order_id)
        _answer(turn, _ready(order, current))
        return
    current.status = "failed"
    turn.emit("razorpay_order_failed", current.amount_paise, error=result.error)
    if result.outcome == "blocked":
        _answer(turn, Reply(code="RESTAURANT_NOT_LINKED", message="the restaurant has no active Razorpay account"))
    elif result.outcome != "refused":
        _answer(turn, Reply(code="GATEWAY_UNAVAILABLE", message="Razorpay did not answer: try again"))
    elif current.is_second_try:
        _answer(turn, Reply(code="GATEWAY_REFUSED", message=f"Razorpay refused the order: {result.error}"))
    else:
        # The receipt or the transfer may be the cause, and the share can as well be taken from the payment.
        _request(turn, current.amount_paise, 0, current.restaurant).is_second_try = True


def transfer_reference(checkout: Checkout) -> str:
    return f"order-{checkout.number}"


def _request(turn: OrderTurn, amount_paise: int, transfer_paise: int, restaurant: Recipient) -> Checkout:
    checkouts = turn.state.checkouts
    checkouts.append(
        Checkout(
            number=len(checkouts) + 1,
            amount_paise=amount_paise,
            transfer_paise=transfer_paise,
            restaurant=restaurant,
            created_ms=turn.now_ms,
        )
    )
    return checkouts[-1]


def _create_order(order: Order, checkout: Checkout, dispatch: Dispatch) -> CreateOrder:
    transfer = NewTransfer(
        reference=transfer_reference(checkout),
        kind="restaurant",
        recipient=checkout.restaurant,
        amount_paise=checkout.transfer_paise,
    )
    return CreateOrder(
        dispatch=dispatch,
        amount_paise=checkout.amount_paise,
        receipt=receipt(order.terms.number, checkout.number, "-"),
        transfers=[transfer] if checkout.transfer_paise else [],
    )


def _ready(order: Order, checkout: Checkout) -> Reply:
    data = {
        "razorpay_order_id": checkout.razorpay_order_id,
        "amount_paise": checkout.amount_paise,
        "total_paise": total_of(order.terms.amounts),
        "amounts": order.terms.amounts,
    }
    return Reply(data=msgspec.json.encode(data))


def _answer(turn: OrderTurn, reply: Reply) -> None:
    turn.outputs.extend(Answer(caller, reply) for caller in turn.state.awaiting_checkout)
    turn.state.awaiting_checkout = []
