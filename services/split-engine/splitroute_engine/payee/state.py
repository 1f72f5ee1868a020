"""Everything that is known about a restaurant or driver and its linked account."""

from typing import Literal

from msgspec import field

from splitroute_engine.turn import Subject
from splitroute_schemas.commands import PayeeDetails
from splitroute_schemas.events import PayeeAccount
from splitroute_schemas.finance import PayoutMethod
from splitroute_schemas.messages import Dues
from splitroute_schemas.policy import PayeePolicy
from splitroute_schemas.record import Record


class BankChange(Record, kw_only=True):
    """New bank details for an account that has been active. `sent` once Razorpay has taken them."""

    profile_ref: str
    bank_ref: str
    bank_last4: str
    requested_by: str
    approved_ms: int = 0
    sent: bool = False


class Payout(Record, kw_only=True):
    """`returned_paise` came back after it was paid. After an unknown outcome, a refusal counts from `sure_ms`."""

    run_id: str
    run_ms: int
    method: PayoutMethod
    status: Literal["sending", "paid", "failed"] = "sending"
    amount_paise: int
    returned_paise: int = 0
    fee_paise: int | None = None
    razorpay_id: str = ""
    utr: str = ""
    error: str = ""
    bank_profile_ref: str = ""
    bank_ref: str = ""
    bank_last4: str
    failures_seen: int = 0
    sure_ms: int = 0


class Adjustment(Record, kw_only=True):
    idempotency_key: str
    digest: bytes
    requested_ms: int


class TaxYear(Record, kw_only=True):
    """`deferred_paise` is the TDS on those of its sales that were placed as exempt."""

    gross_paise: int = 0
    deferred_paise: int = 0


class Payee(Subject, kw_only=True):
    """Each of Razorpay's ids is saved as it arrives, so onboarding resumes after whichever call came last.

    `refusal` is Razorpay's last final no. `cues` counts webhooks, which only ever prompt a fetch.
    Releases wait until `releases_wait_until_ms` for the last change of bank, whatever becomes of a later request.
    `dues` adds up what orders have said, less what has been paid. `bank_profile_ref` holds the bank that is approved,
    which the latest details may not. Payouts and adjustments up to the two `forgotten` times can no longer be told
    from their repeats. Until `earlier_until_ms`, a change of bank is told to the contacts in `earlier_profile_ref`.
    """

    details: PayeeDetails
    policy: PayeePolicy
    account_id: str = ""
    usable_from_ms: int = 0
    stakeholder_id: str = ""
    product_id: str = ""
    sent_profile_ref: str = ""
    sent_bank_ref: str = ""
    activation_status: str = ""
    suspended: bool = False
    requirements: list[str] = []
    refusal: str = ""
    last_error: str = ""
    was_active: bool = False
    bank_change: BankChange | None = None
    releases_wait_until_ms: int = 0
    stall_reported: bool = False
    cues: int = 0
    cues_followed: int = 0
    published: PayeeAccount | None = None
    publish_again_ms: int = 0
    bank_profile_ref: str = ""
    earlier_profile_ref: str = ""
    earlier_until_ms: int = 0
    frozen: bool = False
    dues: Dues = field(default_factory=Dues)
    payouts: list[Payout] = []
    payouts_forgotten_ms: int = 0
    adjustments: list[Adjustment] = []
    adjustments_forgotten_ms: int = 0
    opening_paise: int | None = None
    tax_years: dict[int, TaxYear] = {}
    past_tds_threshold_in: int = 0

    @property
    def balance_paise(self) -> int:
        """In the payee's favour."""
        return self.dues.payable - self.dues.cash

    @property
    def debt_paise(self) -> int:
        """What it owes, and no order is already taking back."""
        return max(0, -self.balance_paise - self.dues.returning)

    @property
    def available_paise(self) -> int:
        return max(0, self.balance_paise - self.dues.waiting)
