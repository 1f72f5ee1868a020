"""Who gets what of an order, and how much of it the online payment can carry."""

from typing import NamedTuple

from splitroute_engine.accounts import TDS_PAYABLE, Account
from splitroute_engine.order.charges import Charges, charges_of
from splitroute_engine.rounding import portion
from splitroute_engine.turn import BrokenInvariant, Refusal
from splitroute_schemas.commands import Amounts, Terms
from splitroute_schemas.policy import OrderPolicy, Slab

GATEWAY_MINIMUM_PAISE = 100


class Split(NamedTuple):
    """Paise. The platform's share is negative when it funds more of a discount, or of the driver, than it takes."""

    total: int
    online: int
    restaurant: int
    driver: int
    platform: int
    restaurant_transfer: int
    driver_transfer: int


def total_of(amounts: Amounts) -> int:
    charges = amounts.food + amounts.packaging + amounts.delivery + amounts.tip
    return charges + amounts.handling_fee + amounts.additional_charge + amounts.tax - amounts.discount


def handling_fee(slabs: list[Slab], subtotal_paise: int) -> int:
    slab = next((slab for slab in reversed(slabs) if slab.from_paise <= subtotal_paise), None)
    return 0 if slab is None else slab.flat_paise + portion(subtotal_paise, slab.rate_ppm)


def platform_parts(terms: Terms, policy: OrderPolicy, restaurant: str = "") -> dict[Account, int]:
    """The platform's share, by the account that each part is booked to."""
    amounts, charges = terms.amounts, charges_of(terms, policy.rates)
    parts = {
        ("platform_fees", ""): amounts.handling_fee + amounts.additional_charge - charges.gst_on_fees,
        ("tax_to_remit", ""): amounts.tax if policy.platform_remits_tax else 0,
        ("delivery_margin", ""): amounts.delivery - _driver_pay(amounts) - charges.gst_on_delivery,
        ("platform_discounts", ""): -amounts.platform_discount,
    }
    if policy.rates is not None:
        parts["gst_on_fees", ""], parts["gst_on_delivery", ""] = charges.gst_on_fees, charges.gst_on_delivery
        parts |= withheld_parts(charges, restaurant)
    return parts


def withheld_parts(charges: Charges, restaurant: str) -> dict[Account, int]:
    return {
        ("commission", restaurant): charges.commission,
        ("gst_on_commission", restaurant): charges.gst_on_commission,
        (TDS_PAYABLE, restaurant): charges.tds,
    }


def split(terms: Terms, policy: OrderPolicy) -> Split:
    amounts = terms.amounts
    ride = _driver_pay(amounts) + amounts.tip
    driver = ride if terms.fulfilment == "delivery" else 0
    charges = charges_of(terms, policy.rates)
    restaurant = charges.gross - charges.from_restaurant + ride - driver
    restaurant += 0 if policy.platform_remits_tax else amounts.tax
    platform = sum(platform_parts(terms, policy).values())
    total = total_of(amounts)
    online = total - amounts.wallet if terms.payment_method == "online" else 0
    # The online payment funds the driver and the platform before the restaurant.
    driver_transfer = _transferable(min(driver, online))
    restaurant_transfer = _transferable(min(restaurant, online - driver - max(platform, 0)))
    if restaurant + driver + platform != total or restaurant_transfer + driver_transfer > max(online, 0):
        raise BrokenInvariant("the shares do not fit the order")
    return Split(total, online, restaurant, driver, platform, restaurant_transfer, driver_transfer)


def check_amounts(terms: Terms, policy: OrderPolicy) -> None:
    amounts, total = terms.amounts, total_of(terms.amounts)
    if amounts.platform_discount > amounts.discount:
        raise _mismatch("amounts.platform_discount", f"is more than the whole discount of {amounts.discount}")
    if amounts.discount - amounts.platform_discount > amounts.food + amounts.packaging:
        raise _mismatch("amounts.discount", "takes more from the restaurant than its food and packaging")
    if (charges := charges_of(terms, policy.rates)).from_restaurant > charges.gross:
        raise _mismatch(
            "amounts.food", f"does not cover the restaurant's commission and tax of {charges.from_restaurant}"
        )
    if total < 0:
        raise _mismatch("amounts.discount", "is more than all the charges together")
    if amounts.wallet > total:
        raise _mismatch("amounts.wallet", f"is more than the order's total of {total}")
    if terms.expected_total_paise not in (None, total):
        raise _mismatch("expected_total_paise", f"is {terms.expected_total_paise}, but the amounts add up to {total}")
    if terms.payment_method == "online" and 0 < total - amounts.wallet < GATEWAY_MINIMUM_PAISE:
        raise Refusal(
            "AMOUNT_TOO_SMALL",
            f"{total - amounts.wallet} paise is left to pay online, and Razorpay takes no less than one rupee",
            "amounts.wallet" if amounts.wallet else "amounts",
        )


def _driver_pay(amounts: Amounts) -> int:
    return amounts.delivery if amounts.driver_pay is None else amounts.driver_pay


def _transferable(amount_paise: int) -> int:
    return amount_paise if amount_paise >= GATEWAY_MINIMUM_PAISE else 0


def _mismatch(field: str, complaint: str) -> Refusal:
    return Refusal("AMOUNTS_DO_NOT_ADD_UP", f"{field} {complaint}", field)
