"""Razorpay's list prices. Its API samples and its fees page round the GST differently."""

from typing import NamedTuple

from splitroute_simulator.config import GstRounding

PAYMENT_FEE_BPS = 200
TRANSFER_FEE_BPS = 25
GST_PERCENT = 18


class Fee(NamedTuple):
    total_paise: int  # Includes the tax.
    tax_paise: int


def payment_fee(amount_paise: int, rounding: GstRounding) -> Fee:
    return with_gst(-(-amount_paise * PAYMENT_FEE_BPS // 10_000), rounding)


def transfer_fee(amount_paise: int, rounding: GstRounding) -> Fee:
    return with_gst(-(-amount_paise * TRANSFER_FEE_BPS // 10_000), rounding)


def with_gst(base_paise: int, rounding: GstRounding) -> Fee:
    if rounding == "each_half":  # The central and state halves are rounded on their own.
        tax_paise = 2 * ((base_paise * GST_PERCENT + 100) // 200)
    else:
        tax_paise = (base_paise * GST_PERCENT + 50) // 100
    return Fee(base_paise + tax_paise, tax_paise)
