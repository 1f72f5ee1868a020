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


def withheld_from_restaurant(order):
    """By account."""
    commission = at_rate(order, "commission", sale_of(order))
    tds = at_rate(order, "tds", sale_of(order)) if order.tds_withheld else 0
    return {
        "commission": commission,
        "gst_on_commission": at_rate(order, "gst_on_fees", commission),
        "tds_payable": tds,
    }


def platforms_own(order):
    """The taxes that the platform owes on an order, and less what it funds of the discount, by account."""
    a, fees_ppm = order.amounts, order.rates.get("gst_on_fees", 0)
    return {
        "tax_to_remit": a["tax"] if order.platform_remits_tax else 0,
        "gst_on_delivery": at_rate(order, "gst_on_delivery", a["delivery"]) if order.fulfilment == "delivery" else 0,
        "gst_on_fees": rounded(Fraction((a["handling_fee"] + a["additional_charge"]) * fees_ppm, 10**6 + fees_ppm)),
        "platform_discounts": -a["platform_discount"],
    }


def is_sold(order):
    if order.closing:
        return not order.closing["refund_customer"]
    return "Deliver" in order.succeeded or ("PickUp" in order.succeeded and order.fulfilment != "delivery")


def restaurant_keeps_sale(order):
    return is_sold(order) or bool(order.closing and order.closing["borne_by"] != "restaurant")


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
