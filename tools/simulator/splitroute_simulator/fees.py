"""Razorpay's list prices, rounded the way its API samples are."""

from typing import NamedTuple

PAYMENT_FEE_BPS = 200
TRANSFER_FEE_BPS = 25
HALF_GST_PERCENT = 9


class Fee(NamedTuple):
    total_paise: int  # Includes the tax.
    tax_paise: int


def payment_fee(amount_paise: int) -> Fee:
    return _fee(amount_paise, PAYMENT_FEE_BPS)


def transfer_fee(amount_paise: int) -> Fee:
    return _fee(amount_paise, TRANSFER_FEE_BPS)


def _fee(amount_paise: int, rate_bps: int) -> Fee:
    base_paise = -(-amount_paise * rate_bps // 10_000)
    # The central and state halves of GST are each rounded on their own.
    tax_paise = 2 * ((base_paise * HALF_GST_PERCENT + 50) // 100)
    return Fee(base_paise + tax_paise, tax_paise)
