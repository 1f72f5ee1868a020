"""Razorpay's entities as it sends them, in webhooks and answers alike, and the facts that we keep of each.

Only what we use is declared. Razorpay adds fields freely and sends null or leaves out whatever is empty.
"""

from typing import Annotated, Any, Generic, TypeVar

import msgspec

from splitroute_common.razorpay.text import safe_text
from splitroute_schemas.facts import (
    UNSURE,
    AccountFact,
    DisputeFact,
    PaymentFact,
    RefundFact,
    SettlementFact,
    TransferFact,
)

ORDER_NOTE = "internal_order_id"
TRANSFER_NOTE = "splitroute_transfer"
PAYEE_NOTE = "splitroute_payee"

T = TypeVar("T")
Id = Annotated[str, msgspec.Meta(pattern=r"\A\w{1,40}\Z")]
Word = Annotated[str, msgspec.Meta(pattern=r"\A[ -~]{0,100}\Z")]
Paise = Annotated[int, msgspec.Meta(ge=0, le=10**13)]


class Collection(msgspec.Struct, Generic[T]):
    items: list[T]


class Entity(msgspec.Struct, kw_only=True):
    id: Id
    status: Word | None = None
    notes: dict[str, Any] | list[Any] | str | None = None

    def note(self, name: str) -> str:
        value = self.notes.get(name) if isinstance(self.notes, dict) else None
        return str(value)[:100] if type(value) in (str, int) and str(value).isprintable() else ""


class Payment(Entity, kw_only=True):
    amount: Paise
    currency: Word
    order_id: Id | None = None
    captured: bool | None = None
    fee: Paise | None = None
    error_description: str | None = None

    @property
    def is_captured(self) -> bool:
        """The flag alone is true on some failed payments, and an authorisation that lapsed is also "refunded"."""
        return self.status == "captured" or (self.status == "refunded" and bool(self.captured))

    def fact(self) -> PaymentFact:
        return PaymentFact(
            id=self.id,
            razorpay_order_id=self.order_id or "",
            status=self.status or UNSURE,
            captured=self.is_captured,
            amount_paise=self.amount,
            currency=self.currency,
            fee_paise=self.fee,
            noted_order_id=self.note(ORDER_NOTE),
            error=safe_text(self.error_description) if self.error_description else "",
        )


class TransferError(msgspec.Struct):
    code: str | None = None
    description: str | None = None


class Transfer(Entity, kw_only=True):
    source: Id
    recipient: Id
    amount: Paise
    transfer_status: Word | None = None
    amount_reversed: Paise | None = None
    fees: Paise | None = None
    on_hold: bool | None = None
    error: TransferError | None = None

    def fact(self) -> TransferFact:
        status = self.status or self.transfer_status
        return TransferFact(
            id=self.id,
            source=self.source,
            recipient=self.recipient,
            status=status if status and self.on_hold is not None else UNSURE,
            amount_paise=self.amount,
            reversed_paise=self.amount_reversed or 0,
            fee_paise=self.fees,
            on_hold=self.on_hold is not False,
            reference=self.note(TRANSFER_NOTE),
            error=safe_text(self.error.description or self.error.code) if self.error and self.error.code else "",
        )


class Order(Entity, kw_only=True):
    """A new order holds its transfers as an array, a fetched one as a collection."""

    amount: Paise | None = None
    currency: Word | None = None
    transfers: list[Transfer] | Collection[Transfer] | None = None

    def transfer_facts(self) -> list[TransferFact]:
        transfers = self.transfers.items if isinstance(self.transfers, Collection) else self.transfers
        return [transfer.fact() for transfer in transfers or ()]


class Refund(Entity, kw_only=True):
    payment_id: Id
    amount: Paise
    receipt: str | None = None
    speed_processed: Word | None = None

    def fact(self) -> RefundFact:
        return RefundFact(
            id=self.id,
            payment_id=self.payment_id,
            status=self.status or UNSURE,
            amount_paise=self.amount,
            receipt=self.receipt[:100] if self.receipt and self.receipt.isprintable() else "",
            speed=self.speed_processed or "",
        )


class Dispute(Entity, kw_only=True):
    payment_id: Id
    amount: Paise
    amount_deducted: Paise | None = None
    respond_by: Annotated[int, msgspec.Meta(ge=0, le=10**11)] | None = None
    reason_code: Word | None = None
    phase: Word | None = None

    def fact(self) -> DisputeFact:
        return DisputeFact(
            id=self.id,
            payment_id=self.payment_id,
            status=self.status or UNSURE,
            amount_paise=self.amount,
            deducted_paise=self.amount_deducted or 0,
            respond_by_ms=(self.respond_by or 0) * 1000,
            reason=self.reason_code or "",
            phase=self.phase or "",
        )


class Settlement(Entity, kw_only=True):
    amount: Paise
    utr: Word | None = None

    def fact(self) -> SettlementFact:
        return SettlementFact(id=self.id, status=self.status or UNSURE, amount_paise=self.amount, utr=self.utr or "")


class Account(Entity, kw_only=True):
    def fact(self) -> AccountFact:
        # The account.* events leave the prefix off.
        return AccountFact(id="acc_" + self.id.removeprefix("acc_"), suspended=self.status == "suspended")


class Requirement(msgspec.Struct):
    field_reference: str | None = None
    reason_code: str | None = None
    description: str | None = None

    def text(self) -> str:
        return safe_text(f"{self.field_reference}: {self.description or self.reason_code}")


class Product(Entity, kw_only=True):
    """A fetched product names its account `account_id`, a webhook's `merchant_id`."""

    account_id: Id | None = None
    merchant_id: Id | None = None
    activation_status: Word | None = None
    requirements: list[Requirement] | None = None

    def fact(self) -> AccountFact:
        return AccountFact(
            id=self.account_id or self.merchant_id or "",
            product_id=self.id,
            activation_status=self.activation_status or "",
            requirements=[requirement.text() for requirement in (self.requirements or ())[:10]],
        )
