"""Puts the rules in force on an order as it is placed."""

from splitroute_api.bodies.order import PricedBody, discounts_of
from splitroute_api.live import LiveEditor
from splitroute_common.rates import rule_at, with_rates
from splitroute_schemas.commands import Caller, Discount, PlaceOrder, Terms
from splitroute_schemas.events import PayeeAccount, payee_key
from splitroute_schemas.policy import OrderPolicy


def discount_scope(code: str) -> str:
    return f"discounts/{code}"


def placing(
    caller: Caller,
    terms: Terms,
    body: PricedBody,
    restaurant: PayeeAccount,
    live: LiveEditor,
    policy: OrderPolicy,
    at_ms: int,
) -> PlaceOrder:
    amounts, discounts = body.amounts, discounts_of(body)
    slabs = live.fee_slabs(terms.zone) if amounts.handling_fee is None else None
    command = PlaceOrder(caller=caller, terms=terms, policy=live.order_policy(policy), fee_slabs=slabs)
    command.tax_from_rates = amounts.tax is None  # a repeat needs it even if the rules have since gone
    if live.rule_kinds:
        command.policy = with_rates(command.policy, live.get, restaurant, at_ms)
    if discounts and amounts.platform_discount is None:  # with no rules too, so that a repeat is known for one
        command.discounts = []
        for code, paise in discounts:
            rule = rule_at(
                live.get, "discount_funding", at_ms, discount_scope(code), payee_key("restaurant", restaurant.id)
            )
            command.discounts.append(Discount(code=code, amount_paise=paise, platform_ppm=rule.rate_ppm if rule else 0))
    return command
