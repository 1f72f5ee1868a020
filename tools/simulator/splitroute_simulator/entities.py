"""What Razorpay remembers. Amounts are in paise and times in Unix seconds; `shapes` gives the wire form."""

from typing import Literal

import msgspec

from splitroute_simulator.protocol import Json

Method = Literal["upi", "card", "netbanking", "wallet", "emi"]
Speed = Literal["normal", "optimum"]
DisputePhase = Literal["fraud", "retrieval", "chargeback", "pre_arbitration", "arbitration"]
ActivationStatus = Literal["requested", "needs_clarification", "under_review", "activated", "suspended"]


class Entity(msgspec.Struct, kw_only=True):
    id: str
    created_at: float
    notes: Json


class Order(Entity, kw_only=True):
    amount: int
    currency: str
    receipt: str | None
    manual_capture: bool
    capture_window_s: float
    status: Literal["created", "attempted", "paid"] = "created"
    amount_paid: int = 0
    captured_payment_id: str | None = None
    payment_ids: list[str] = []
    transfer_ids: list[str] = []


class Payment(Entity, kw_only=True):
    order_id: str
    amount: int
    currency: str
    method: Method
    status: Literal["created", "authorized", "captured", "refunded", "failed"] = "created"
    captured: bool = False
    fee: int | None = None
    tax: int | None = None
    amount_refunded: int = 0
    transfer_ids: list[str] = []  # Only those made from the payment; the order holds its own.
    refund_ids: list[str] = []


class Transfer(Entity, kw_only=True):
    source: str
    order_id: str | None  # A direct transfer has none.
    recipient: str
    amount: int
    linked_account_notes: list[str]
    on_hold: bool
    on_hold_until: int | None
    status: Literal["created", "pending", "processed", "failed", "partially_reversed", "reversed"] = "created"
    amount_reversed: int = 0
    fees: int = 0
    tax: int | None = None
    processed_at: float | None = None
    failure: str | None = None
    doomed: bool = False  # An injected fault fails its next attempt.
    retries: int = 0
    released_at: float | None = None
    release_calls: int = 0
    reversal_ids: list[str] = []
    settlement_id: str | None = None
    settled: bool = False

    @property
    def from_order(self) -> bool:
        return self.source == self.order_id

    @property
    def with_recipient(self) -> bool:
        """Whether some of the money is in the linked account, where it can be released or reversed."""
        return self.status in ("processed", "partially_reversed")

    @property
    def amount_left(self) -> int:
        return self.amount - self.amount_reversed


class Reversal(Entity, kw_only=True):
    transfer_id: str
    amount: int
    customer_refund_id: str | None


class Refund(Entity, kw_only=True):
    payment_id: str
    amount: int
    currency: str
    receipt: str | None = None
    speed_requested: Speed = "normal"
    speed_processed: Literal["normal", "instant"] = "normal"
    status: Literal["pending", "processed", "failed"] = "pending"
    doomed: bool = False
    automatic: bool = False  # Of a payment that was never captured, so it does not touch the balance.
    fee: int = 0  # For instant speed, tax included. Razorpay's refund entity does not show it.
    tax: int = 0


class Dispute(Entity, kw_only=True):
    payment_id: str
    amount: int
    currency: str
    phase: DisputePhase
    reason_code: str
    respond_by: int
    status: Literal["open", "under_review", "won", "lost", "closed"] = "open"
    amount_deducted: int = 0
    evidence_submitted_at: int | None = None

    @property
    def undecided(self) -> bool:
        return self.status in ("open", "under_review")


class Movement(msgspec.Struct, gc=False, omit_defaults=True):
    """One change to the platform's balance, and later one row of the settlement report."""

    kind: Literal["payment", "refund", "transfer", "reversal", "adjustment"]
    entity_id: str
    at: float
    change: int  # After the fee. A debit is negative.
    fee: int = 0
    tax: int = 0
    # Only an adjustment, which has no entity to look these up in, carries them.
    payment_id: str | None = None
    dispute_id: str | None = None
    description: str | None = None


class Settlement(Entity, kw_only=True):
    amount: int
    recipient: str | None  # The linked account that it pays, or none for the platform.
    status: Literal["created", "processed", "failed"] = "created"
    utr: str | None = None
    movements: list[Movement] = []  # The platform's.
    transfer_ids: list[str] = []  # A linked account's, oldest first.


class KeyUse(msgspec.Struct):
    """The first use of an idempotency key."""

    fingerprint: bytes
    entity_id: str = msgspec.field(name="refund_id")  # As saved state files spell it.
    busy_until: float


class Product(msgspec.Struct, kw_only=True):
    id: str
    terms_id: str
    requested_at: float
    activation_status: ActivationStatus = "needs_clarification"
    settlements: dict[str, str] = {}
    bank_check_failed: bool = False


class Account(Entity, kw_only=True):
    details: Json  # The business's own fields, as they were sent.
    balance: int = 0
    stakeholder: Json | None = None
    product: Product | None = None
    refused_values: Json = {}  # By field: what a review has objected to.

    @property
    def activation_status(self) -> ActivationStatus | None:
        return self.product.activation_status if self.product else None
