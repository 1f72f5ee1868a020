"""Placing an order, and changing it before it is paid."""

from msgspec.structs import replace

from splitroute_engine.order import checkout
from splitroute_engine.order.charges import gross_of
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.split import check_amounts, handling_fee, split
from splitroute_engine.order.state import NOBODY, Order, Share
from splitroute_engine.rounding import portion
from splitroute_engine.turn import Refusal
from splitroute_schemas.calls import Recipient
from splitroute_schemas.commands import PlaceOrder, Terms
from splitroute_schemas.events import payee_key
from splitroute_schemas.policy import OrderPolicy


def new_order(key: str, command: PlaceOrder, now_ms: int) -> Order:
    return Order(key=key, terms=command.terms, policy=command.policy, placed_ms=now_ms)


def place(turn: OrderTurn, command: PlaceOrder) -> None:
    order, policy = turn.state, turn.state.policy
    if command.terms.restaurant_id != order.terms.restaurant_id:  # these two go by restaurant
        policy = replace(policy, rates=command.policy.rates, platform_remits_tax=command.policy.platform_remits_tax)
    terms = _with_tax(_with_discounts(order, with_handling_fee(order, command), command), policy, command)
    check_amounts(terms, policy)
    is_new = order.sequence == 0
    if is_change := not is_new and terms != order.terms:
        _check_change(order, terms)
    order.discounts = _discounts_of(command)
    if not (is_new or is_change):
        return
    parts = split(terms, policy)
    if parts != split(order.terms, order.policy) or terms.restaurant_id != order.terms.restaurant_id:
        checkout.supersede(turn)
    if terms.restaurant_id != order.terms.restaurant_id or terms.payment_method != order.terms.payment_method:
        order.status, order.answer, order.answered_ms = "pending", "", 0
    order.terms, order.policy, order.placed_ms = terms, policy, turn.now_ms

    ride = order.share("delivery")
    restaurant = Recipient(payee_key=payee_key("restaurant", terms.restaurant_id), version=0, account_id="")
    order.shares = [
        Share(
            kind="restaurant", payee=restaurant, amount_paise=parts.restaurant, transfer_paise=parts.restaurant_transfer
        )
    ]
    if terms.fulfilment == "delivery":
        driver = ride.payee if ride else NOBODY
        order.shares.append(
            Share(kind="delivery", payee=driver, amount_paise=parts.driver, transfer_paise=parts.driver_transfer)
        )
        order.shares[-1].debt = ride.debt if ride else ""
    else:
        order.driver_id = ""
    turn.emit("order_placed" if is_new else "order_changed", parts.total, contacts_ref=terms.contacts_ref)


def with_handling_fee(order: Order, command: PlaceOrder) -> Terms:
    terms, before = command.terms, order.terms
    if command.fee_slabs is None:
        return terms
    subtotal = terms.amounts.food + terms.amounts.packaging
    if order.sequence and (subtotal, terms.zone) == (before.amounts.food + before.amounts.packaging, before.zone):
        fee = before.amounts.handling_fee  # the customer has seen it, whatever the slabs say now
    else:
        fee = handling_fee(command.fee_slabs, subtotal)
    return replace(terms, amounts=replace(terms.amounts, handling_fee=fee))


def _with_discounts(order: Order, terms: Terms, command: PlaceOrder) -> Terms:
    if command.discounts is None:
        return terms
    if (_discounts_of(command), terms.restaurant_id) == (order.discounts, order.terms.restaurant_id):
        funded = order.terms.amounts.platform_discount  # a repeat must change nothing, whatever the rules say now
    else:
        funded = sum(portion(discount.amount_paise, discount.platform_ppm) for discount in command.discounts)
    return replace(terms, amounts=replace(terms.amounts, platform_discount=funded))


def _discounts_of(command: PlaceOrder) -> list[tuple[str, int]]:
    return sorted((discount.code, discount.amount_paise) for discount in command.discounts or ())


def _with_tax(terms: Terms, policy: OrderPolicy, command: PlaceOrder) -> Terms:
    if not command.tax_from_rates or policy.rates is None:
        return terms
    tax = portion(max(gross_of(terms.amounts), 0), policy.rates.gst_on_food_ppm)
    return replace(terms, amounts=replace(terms.amounts, tax=tax))


def _check_change(order: Order, terms: Terms) -> None:
    if order.is_canceled:
        raise Refusal("ORDER_CANCELED", "a canceled order cannot be changed")
    if order.paid_ms:
        raise Refusal("ALREADY_PAID", "a paid order cannot be changed")
    if order.is_picked_up:
        raise Refusal("ALREADY_PICKED_UP", "an order cannot be changed once it is picked up")
    debit = order.terms.customer_id, order.terms.amounts.wallet
    if order.wallet_debited and (terms.customer_id, terms.amounts.wallet) != debit:
        raise Refusal("WALLET_ALREADY_DEBITED", "the wallet's part cannot change once it is debited", "amounts.wallet")
