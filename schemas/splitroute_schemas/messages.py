"""What one key tells another, through the inbox."""

from splitroute_schemas.record import Record


class Message(Record, kw_only=True):
    """A replay sends it again, so it names its place among the outputs of the sender's partition.

    Those arrive in order, and the receiver drops whatever is not past the last that it took from that partition.
    """

    sender: str
    to: str
    partition: int = 0
    offset: int = 0
    index: int = 0


class Dues(Record, kw_only=True):
    """What an order adds to a payee's position, in paise.

    `payable` is owed to the payee, and `cash` is held by it. `waiting` is the part of `payable` that must not be paid
    out yet, and `returning` is about to be taken back from a transfer. `gross` counts towards the threshold of TDS,
    and `tds_deferred` falls due if that is passed.
    """

    payable: int = 0
    cash: int = 0
    waiting: int = 0
    returning: int = 0
    gross: int = 0
    tds_deferred: int = 0


class Accrual(Message, kw_only=True):
    """`change` is since the order's last accrual. `tax_year` is the year in which its April falls."""

    change: Dues
    tax_year: int = 0
    tds_threshold_paise: int = 0


class DebtQuery(Message, kw_only=True):
    """How much of this transfer, about to be released, should be kept against the payee's debt?"""

    amount_paise: int


class DebtAnswer(Message, kw_only=True):
    """The payee already counts this amount as `returning`, so that no other order recovers it too."""

    amount_paise: int
