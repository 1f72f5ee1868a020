"""What the public topics carry."""

from typing import Literal

from splitroute_schemas.record import PublicRecord, Record

PayeeKind = Literal["restaurant", "driver"]
AccountStatus = Literal["unlinked", "pending", "active", "rejected", "action_required"]
Wallet = Literal["promotional", "cash"]

# With a settlement's id, it makes the third kind of key, beside an order's and a payee's.
SETTLEMENT_PREFIX = "settlements/"


def payee_key(kind: PayeeKind, payee_id: str) -> str:
    """A payee's Kafka key. An order's key is its id, which never holds a slash."""
    return f"{kind}s/{payee_id}"


def is_payee_key(key: str) -> bool:
    return "/" in key and not key.startswith(SETTLEMENT_PREFIX)


def key_field(key: str) -> str:
    """What a key is called in a log line, a webhook or an answer."""
    return "order_id" if "/" not in key else "payee" if is_payee_key(key) else "settlement"


class Posting(Record, kw_only=True):
    """One line of the books: a debit if positive, a credit if negative. `party` is a payee's key, or empty."""

    account: str
    party: str
    amount_paise: int


class PaymentEvent(PublicRecord, kw_only=True):
    """One thing that happened to an order or payee.

    (key, sequence) identifies it; sequences start at 1 and have no gaps. A repeat is identical.
    The postings sum to zero. `reference` is the Razorpay id concerned, or empty. `alert` asks for a person.
    `snapshot` is the order or payee as JSON, on the last event of each decision and otherwise empty.
    """

    key: str
    sequence: int
    name: str
    at_ms: int
    amount_paise: int = 0
    reference: str = ""
    alert: bool = False
    details: dict[str, str] = {}
    postings: list[Posting] = []
    snapshot: str = ""


class PayeeAccount(PublicRecord, kw_only=True):
    """A restaurant or driver and its linked account. Of several records for a key, the highest `version` holds.

    `bank_change` is empty, `requested` or `approved`. Until it is empty again, the payee's releases wait.
    `profile_ref` names the payee's details, which are kept encrypted in PostgreSQL.
    They wait too while it is `frozen`. `past_tds_threshold_in` is the last tax year whose threshold it passed, or 0.
    """

    kind: PayeeKind
    id: str
    version: int
    name: str
    vendor_id: str = ""
    approved: bool
    open: bool
    status: AccountStatus
    kyc_status: str = ""
    banking_status: str = ""
    razorpay_account_id: str = ""
    business_type: str = ""
    bank_last4: str = ""
    bank_change: str = ""
    last_error: str = ""
    profile_ref: str = ""
    frozen: bool = False
    in_debt: bool = False
    has_pan: bool = True
    past_tds_threshold_in: int = 0
    bank_ref: str = ""
    adopt_account_id: str = ""
    adopt_product_id: str = ""
    updated_ms: int


class WalletCredit(PublicRecord, kw_only=True):
    """Credit a customer's wallet once for each `credit_id`, then confirm it."""

    credit_id: str
    order_id: str
    customer_id: str
    wallet: Wallet
    amount_paise: int
    transaction_type: str = "order_refund"


class PlatformCommand(PublicRecord, kw_only=True):
    """A command for an order, keyed by its id. `body` is the JSON that the HTTP route of the same `action` takes.

    `id` is the sender's own, and a command whose id the order has seen is dropped.
    """

    id: str
    order_id: str
    action: str
    body: str = "{}"


class CommandResult(PublicRecord, kw_only=True):
    """Keyed by order id. `waiting` is followed by one of the other outcomes. A refusal has HTTP's `code`."""

    id: str
    order_id: str
    outcome: Literal["applied", "waiting", "refused"]
    code: str = ""
    message: str = ""
    field: str = ""
