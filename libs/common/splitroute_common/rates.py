"""Picks the dated rules that apply to an order, to be stamped on it as it is placed."""

from collections.abc import Callable

from msgspec.structs import replace

from splitroute_common.rupees import in_ist
from splitroute_schemas.events import PayeeAccount, payee_key
from splitroute_schemas.policy import OrderPolicy, Rates
from splitroute_schemas.rules import Rule, RuleBook, RuleKind

# Gives the stored book with the same kind and scope as its argument, or else the argument.
FindBook = Callable[[RuleBook], RuleBook]

# The threshold of TDS is for a person, whatever name they trade under.
_INDIVIDUALS = ("individual", "proprietorship")


def tax_year(at_ms: int) -> int:
    """April to March, named by the year in which it begins."""
    day = in_ist(at_ms)
    return day.year - (day.month < 4)


def rule_at(find: FindBook, kind: RuleKind, at_ms: int, *scopes: str) -> Rule | None:
    """From the first scope that has one then, and otherwise the general one."""
    for scope in (*scopes, ""):
        for rule in find(RuleBook(kind=kind, scope=scope)).rules:
            if rule.from_ms <= at_ms and (not rule.to_ms or at_ms < rule.to_ms):
                return rule
    return None


def with_rates(policy: OrderPolicy, find: FindBook, restaurant: PayeeAccount, at_ms: int) -> OrderPolicy:
    kinds: tuple[RuleKind, ...] = ("commission", "gst_on_food", "gst_on_delivery", "gst_on_fees", "tds")
    rules = [rule_at(find, kind, at_ms, payee_key("restaurant", restaurant.id)) for kind in kinds]
    if not any(rules):
        return policy
    commission, food, delivery, fees, tds = (rule or Rule(from_ms=0, rate_ppm=0) for rule in rules)
    year = tax_year(at_ms)
    is_exempt = restaurant.has_pan and restaurant.business_type in _INDIVIDUALS
    rates = Rates(
        commission_ppm=commission.rate_ppm,
        gst_on_food_ppm=food.rate_ppm,
        gst_on_delivery_ppm=delivery.rate_ppm,
        gst_on_fees_ppm=fees.rate_ppm,
        tds_ppm=tds.rate_ppm if restaurant.has_pan else max(tds.no_pan_rate_ppm, tds.rate_ppm),
        tds_threshold_paise=tds.threshold_paise if is_exempt and restaurant.past_tds_threshold_in != year else 0,
        tax_year=year,
    )
    remits = food.remitted_by == "platform" if rules[1] else policy.platform_remits_tax
    return replace(policy, rates=rates, platform_remits_tax=remits)
