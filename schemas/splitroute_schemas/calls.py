"""What the engine asks an agent to do at Razorpay, and what came of it."""

from typing import Literal

from splitroute_schemas.events import WalletCredit
from splitroute_schemas.facts import Facts
from splitroute_schemas.record import Record

# refused: Razorpay said no, for good. deferred: nothing happened, and trying later may work.
# blocked: the payee cannot be paid now. expired: its turn did not come by its deadline, and it was never tried.
# unknown: it may have happened, so look before sending it again.
Outcome = Literal["done", "refused", "deferred", "blocked", "expired", "unknown"]


class Dispatch(Record, kw_only=True):
    """One sending of a call. `id` is new each time. The call starts by `deadline_ms` or never."""

    id: int
    deadline_ms: int
    timeout_ms: int


class Call(Record, kw_only=True):
    dispatch: Dispatch


class CallResult(Facts, kw_only=True):
    """`acknowledged` means that the platform has confirmed a wallet credit in its answer.

    `refund_exists` marks a refusal which says that the payment has a refund, whether or not one is listed.
    `paused` marks an `expired` call that was held back by an operator's pause.
    """

    dispatch_id: int
    outcome: Outcome
    error: str = ""
    razorpay_order_id: str = ""
    order_amount_paise: int = 0
    noted_order_id: str = ""
    acknowledged: bool = False
    refund_exists: bool = False
    paused: bool = False


class Recipient(Record, kw_only=True):
    """The payee of a transfer, and the version of its account that the engine decided on."""

    payee_key: str
    version: int
    account_id: str


class NewTransfer(Record, kw_only=True):
    reference: str
    kind: str
    recipient: Recipient
    amount_paise: int


class CreateOrder(Call, kw_only=True):
    amount_paise: int
    receipt: str
    transfers: list[NewTransfer] = []


class InspectOrder(Call, kw_only=True):
    """Reads a Razorpay order with all its payments, transfers and refunds."""

    razorpay_order_id: str


class CapturePayment(Call, kw_only=True):
    payment_id: str
    amount_paise: int


class FetchPayments(Call, kw_only=True):
    razorpay_order_id: str


class FetchPayment(Call, kw_only=True):
    payment_id: str


class CreateTransfer(Call, kw_only=True):
    payment_id: str
    transfer: NewTransfer


class FetchTransfers(Call, kw_only=True):
    """Reads the order's too: it is not documented whether a payment's list includes them."""

    payment_id: str
    razorpay_order_id: str


class FetchTransfer(Call, kw_only=True):
    transfer_id: str


class ReleaseTransfer(Call, kw_only=True):
    transfer_id: str
    recipient: Recipient


class ReverseTransfer(Call, kw_only=True):
    transfer_id: str
    amount_paise: int


class CreateRefund(Call, kw_only=True):
    """Not made if the payment has a live refund that is not among `known_refund_ids`: that is reported instead."""

    payment_id: str
    amount_paise: int
    receipt: str
    speed: str
    known_refund_ids: list[str] = []


class FetchRefund(Call, kw_only=True):
    refund_id: str


class FetchRefunds(Call, kw_only=True):
    payment_id: str


class FetchDispute(Call, kw_only=True):
    dispute_id: str


class SendPayout(Call, kw_only=True):
    """A direct transfer, under an idempotency key made from the payee and `reference`.

    If it is refused, an earlier try is looked for among the transfers made between the two times, when they are set.
    """

    reference: str
    recipient: Recipient
    amount_paise: int
    doubt_from_ms: int = 0
    doubt_until_ms: int = 0


class CreditWallet(Call, kw_only=True):
    credit: WalletCredit


class CreateAccount(Call, kw_only=True):
    profile_ref: str


class CreateStakeholder(Call, kw_only=True):
    account_id: str
    profile_ref: str


class CorrectKyc(Call, kw_only=True):
    """Brings the account and its stakeholder into line with the profile. It never touches the bank."""

    account_id: str
    stakeholder_id: str
    product_id: str
    profile_ref: str


class RequestProduct(Call, kw_only=True):
    account_id: str


class SetBank(Call, kw_only=True):
    account_id: str
    product_id: str
    profile_ref: str


class FetchAccount(Call, kw_only=True):
    account_id: str
    product_id: str


# These go to the refund agent, so that a backlog of transfers never delays a customer's money.
REFUND_CALLS = (ReverseTransfer, CreateRefund, FetchRefund, FetchRefunds, CreditWallet)

# What an operator's pause holds back. Look-ups go on, so the books stay true meanwhile.
PAUSABLE_CALLS: dict[type[Call], Literal["releases", "refunds"]] = {
    ReleaseTransfer: "releases",
    SendPayout: "releases",
    ReverseTransfer: "refunds",
    CreateRefund: "refunds",
    CreditWallet: "refunds",
}

# These do no harm when made twice or late. Every other call is claimed first, and made at most once.
REPEATABLE_CALLS = (
    CreateOrder,
    ReleaseTransfer,
    FetchPayment,
    FetchPayments,
    FetchTransfer,
    FetchTransfers,
    FetchRefund,
    FetchRefunds,
    FetchDispute,
    InspectOrder,
    FetchAccount,
)
