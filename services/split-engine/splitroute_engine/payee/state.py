"""Everything that is known about a restaurant or driver and its linked account."""

from splitroute_engine.turn import Subject
from splitroute_schemas.commands import PayeeDetails
from splitroute_schemas.events import PayeeAccount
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


class Payee(Subject, kw_only=True):
    """Each of Razorpay's ids is saved as it arrives, so onboarding resumes after whichever call came last.

    `refusal` is Razorpay's last final no. `cues` counts webhooks, which only ever prompt a fetch.
    Releases wait until `releases_wait_until_ms` for the last change of bank, whatever becomes of a later request.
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
