"""Commission and tax on one order, from the rates that were fixed when it was placed."""

from typing import NamedTuple

from splitroute_engine.rounding import MILLION, portion
from splitroute_schemas.commands import Amounts, Terms
from splitroute_schemas.policy import Rates


class Charges(NamedTuple):
    """Paise. `gross` is the restaurant's sale, which commission and TDS are reckoned on."""

    gross: int = 0
    commission: int = 0
    gst_on_commission: int = 0
    gst_on_fees: int = 0
    gst_on_delivery: int = 0
    tds: int = 0
    tds_deferred: int = 0

    @property
    def from_restaurant(self) -> int:
        return self.commission + self.gst_on_commission + self.tds


def gross_of(amounts: Amounts) -> int:
    return amounts.food + amounts.packaging - (amounts.discount - amounts.platform_discount)


def charges_of(terms: Terms, rates: Rates | None) -> Charges:
    """The customer's total is fixed, so GST on our fees is inside them and GST on delivery is the platform's cost."""
    amounts, gross = terms.amounts, gross_of(terms.amounts)
    if rates is None:
        return Charges(gross)
    commission, tds = portion(gross, rates.commission_ppm), portion(gross, rates.tds_ppm)
    fees = amounts.handling_fee + amounts.additional_charge
    return Charges(
        gross=gross,
        commission=commission,
        gst_on_commission=portion(commission, rates.gst_on_fees_ppm),
        gst_on_fees=portion(fees, rates.gst_on_fees_ppm, MILLION + rates.gst_on_fees_ppm),
        gst_on_delivery=portion(amounts.delivery, rates.gst_on_delivery_ppm) if terms.fulfilment == "delivery" else 0,
        tds=0 if rates.tds_threshold_paise else tds,
        tds_deferred=tds if rates.tds_threshold_paise else 0,
    )
