"""What a reconciliation tells the engine of one of the platform's settlements."""

from splitroute_schemas.record import Record


class BookSettlement(Record, kw_only=True):
    """The settlement as it stood at `read_ms`. Of several, the latest holds.

    `own_paise` is the part of its amount that is not another system's. It is after the two things that only the
    settlement's rows tell of: `refund_fees_paise` charged, and `adjustments_paise` in our favour.
    """

    read_ms: int
    is_processed: bool
    amount_paise: int
    own_paise: int
    refund_fees_paise: int = 0
    adjustments_paise: int = 0
    utr: str = ""
