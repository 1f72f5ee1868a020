"""Commands that move money outside an order's ordinary course.

One that adds something carries the caller's `idempotency_key`. The same key with other content is refused.
"""

from typing import Literal

from splitroute_schemas.commands import Command
from splitroute_schemas.events import PayeeKind, Wallet

BorneBy = Literal["platform", "restaurant", "driver", "pro_rata"]
PayoutMethod = Literal["direct_transfer", "bank_file"]
AdjustmentKind = Literal["opening_balance", "cash_deposit", "adjustment"]


class RefundPart(Command, kw_only=True):
    """With `limit_paise`, the order's partial refunds and compensations may together come to no more."""

    idempotency_key: str
    amount_paise: int
    borne_by: BorneBy
    reason: str
    by: str
    limit_paise: int | None = None


class Compensate(Command, kw_only=True):
    """Pays for a wasted trip or wasted food. `driver_id` can name a driver who was replaced."""

    idempotency_key: str
    to: PayeeKind
    driver_id: str = ""
    amount_paise: int
    borne_by: Literal["platform", "restaurant"] = "platform"
    reason: str
    by: str
    limit_paise: int | None = None


class AddTip(Command, kw_only=True):
    """`wallet` is the one that the platform has debited. Without it, the answer waits for a Razorpay order to pay."""

    idempotency_key: str
    amount_paise: int
    wallet: Wallet | None = None


class AssignDispute(Command, kw_only=True):
    """Says who bears a dispute if it is lost. It can be changed afterwards."""

    dispute_id: str
    borne_by: BorneBy
    admin: str


class DescribeBalance(Command, kw_only=True):
    """Asks for a payee's balance and latest payouts, and changes nothing."""


class PayOut(Command, kw_only=True):
    """Pays what the payee can be paid now, up to `amount_paise`, once for each run. `run_ms` is when that was made."""

    run_id: str
    run_ms: int
    amount_paise: int
    method: PayoutMethod
    admin: str


class ConfirmPayout(Command, kw_only=True):
    """What the bank said of one line of a bank file: its `utr`, an `error`, or for a payment that came back both."""

    run_id: str
    amount_paise: int
    utr: str = ""
    error: str = ""
    admin: str


class AdjustBalance(Command, kw_only=True):
    """A positive amount is in the payee's favour. `requested_ms` is when the key was first used."""

    idempotency_key: str
    requested_ms: int
    kind: AdjustmentKind
    amount_paise: int
    reason: str
    requested_by: str
    approved_by: str


class FreezePayee(Command, kw_only=True):
    """A frozen payee goes on earning, but nothing is released or paid out to it."""

    frozen: bool
    reason: str
    admin: str
