"""What can be added to an order after it is paid. Each is a further entry in its books, never an edit."""

from splitroute_schemas.commands import Caller
from splitroute_schemas.events import Wallet
from splitroute_schemas.finance import BorneBy
from splitroute_schemas.record import Record


class Addition(Record, kw_only=True):
    idempotency_key: str
    digest: bytes
    amount_paise: int
    at_ms: int


class Part(Addition, kw_only=True):
    """A partial refund. `online_paise` of it goes back through Razorpay, and the rest to the promotional wallet.

    `borne` is what each kind of share bears; the platform bears the rest. `receipt` is of the first attempt to hold it.
    """

    online_paise: int
    borne_by: BorneBy
    borne: dict[str, int]
    reason: str
    by: str
    begun: bool = False
    receipt: str = ""


class Compensation(Addition, kw_only=True):
    """`payee` and `bearer` are payees' keys. With no bearer, the platform pays."""

    payee: str
    bearer: str
    reason: str
    by: str


class Tip(Addition, kw_only=True):
    """`waiting` are the callers who want its Razorpay order."""

    wallet: Wallet | None
    razorpay_order_id: str = ""
    payment_id: str = ""
    waiting: list[Caller] = []

    @property
    def is_paid(self) -> bool:
        return bool(self.wallet or self.payment_id)


class Dispute(Record, kw_only=True):
    """Webhooks come in any order, so after the first each is only one of the `cues` for a fetch.

    `parts_before` counts the partial refunds that came before it, which fix what pro rata means.
    """

    id: str
    status: str
    payment_id: str = ""
    amount_paise: int = 0
    deducted_paise: int = 0
    respond_by_ms: int = 0
    reason: str = ""
    phase: str = ""
    borne_by: BorneBy = "platform"
    parts_before: int = 0
    cues: int = 1
    cues_followed: int = 0
    reminded_of_ms: int = 0

    @property
    def is_open(self) -> bool:
        return self.status not in ("won", "lost", "closed")

    @property
    def lost_paise(self) -> int:
        return 0 if self.is_open else self.deducted_paise
