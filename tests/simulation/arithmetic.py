"""The auditors' own sums, in exact fractions."""

import math
from fractions import Fraction


def rounded(value):
    return math.floor(value + Fraction(1, 2))


def sale_of(order):
    a = order.amounts
    return a["food"] + a["packaging"] - a["discount"] + a["platform_discount"]


def at_rate(order, kind, paise):
    return rounded(Fraction(paise * order.rates[kind], 10**6)) if kind in order.rates else 0


def taken_from_restaurant(order):
    commission = at_rate(order, "commission", sale_of(order))
    tds = at_rate(order, "tds", sale_of(order)) if order.tds_withheld else 0
    return commission + at_rate(order, "gst_on_fees", commission) + tds


def shared_out(paise, borne_by, left):
    """`left` is what the restaurant, the driver and the platform each have. Returns what each bears."""
    if borne_by != "pro_rata":
        return [paise * (borne_by == who) for who in ("restaurant", "driver", "platform")]
    restaurant, driver, platform = (max(each, 0) for each in left)
    whole = restaurant + driver + platform
    if not whole:
        return [0, 0, paise]
    first, first_two = (rounded(Fraction(paise * part, whole)) for part in (restaurant, restaurant + driver))
    return [first, first_two - first, paise - first_two]
