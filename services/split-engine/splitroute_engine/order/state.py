"""Everything that is known about an order. Its statuses, books and next steps are all derived from this."""

from typing import Literal

from msgspec import field

from splitroute_engine.order.additions import Compensation, Dispute, Part, Tip
from splitroute_engine.turn import Subject
from splitroute_schemas.calls import Recipient
from splitroute_schemas.commands import AdoptOrder, Caller, CloseUndelivered, MarkManuallyRefunded, Standing, Terms
from splitroute_schemas.events import PayeeKind, Posting, Wallet, payee_key
from splitroute_schemas.messages import Dues
from splitroute_schemas.policy import OrderPolicy
from splitroute_schemas.record import StateRecord

OrderStatus = Literal["pending", "confirmed", "processing", "handover", "picked_up", "delivered", "canceled", "failed"]
ShareKind = Literal["restaurant", "delivery"]

NOBODY = Recipient(payee_key="", version=0, account_id="")


def recipient_of(kind: PayeeKind, payee: Standing) -> Recipient:
    return Recipient(payee_key=payee_key(kind, payee.payee_id), version=payee.version, account_id=payee.account_id)


class Checkout(StateRecord, kw_only=True):
    """One Razorpay order. It can be paid for ever, even once it is superseded. `transfer_paise` rides on it."""

    number: int
    status: Literal["requested", "open", "superseded", "failed", "tip"] = "requested"
    amount_paise: int
    transfer_paise: int
    restaurant: Recipient
    created_ms: int
    razorpay_order_id: str = ""
    is_second_try: bool = False


class Payment(StateRecord, kw_only=True):
    """`claimed` is the word of the customer's app. `unsure` asks for the payment to be fetched.

    `repaid_paise` went back to the customer by other ways than the gateway, the first of which `repaid_by` names.
    `by_hand_paise` is the part of it that an admin repaid.
    """

    id: str
    razorpay_order_id: str
    status: Literal["created", "authorized", "failed", "captured", "lapsed"] = "created"
    amount_paise: int = 0
    fee_paise: int | None = None
    claimed: bool = False
    unsure: bool = False
    seen_ms: int
    stuck: bool = False
    repaid_by: Literal["", "wallet", "manual"] = ""
    repaid_paise: int = 0
    by_hand_paise: int = 0
    is_tip: bool = False


class Share(StateRecord, kw_only=True):
    """What one payee gets. Whatever its transfer does not cover is a payable.

    `transfer_paise` is the part that the online payment can fund. `payable_reason` says why it does not.
    While `retry_ms` is set another transfer is still to be tried, so the payable must not be paid another way.
    `debt` is whether the payee is to be asked about its debt before the release, and `keep_paise` what its
    transfer then keeps, before the share's deductions.
    """

    kind: ShareKind
    payee: Recipient
    amount_paise: int
    transfer_paise: int
    payable_reason: str = ""
    retry_ms: int = 0
    retries: int = 0
    earned: bool = False
    settled: bool = False
    debt: Literal["", "to_ask", "asked"] = ""
    asked_ms: int = 0
    keep_paise: int | None = None


class Transfer(StateRecord, kw_only=True):
    """`role` is `share` while it stands for one, `surplus` once it never can, and `outside` if we did not make it.

    `requested` may or may not exist at the gateway, and `void` was never found there.
    `reversing_to_paise` is what `reversed_paise` will be once the partial reversal in hand has gone through.
    `left_as_debt_paise` is what Razorpay has refused to reverse.
    """

    reference: str
    kind: str
    role: Literal["share", "surplus", "outside"] = "share"
    status: Literal["requested", "void", "created", "failed", "on_hold", "released"] = "requested"
    payee: Recipient
    source: str
    razorpay_id: str = ""
    amount_paise: int
    reversed_paise: int = 0
    fee_paise: int = 0
    error: str = ""
    unsure: bool = False
    release_due: bool = False
    retried_until_ms: int = 0
    reversing_to_paise: int = 0
    left_as_debt_paise: int = field(default=0, name="refused_at_paise")

    @property
    def net_paise(self) -> int:
        return self.amount_paise - self.reversed_paise

    @property
    def moved_money(self) -> bool:
        return self.status in ("on_hold", "released")

    @property
    def is_live(self) -> bool:
        """Whether it holds part of the payment, or is about to."""
        return self.status not in ("void", "failed") and self.net_paise > 0


class Refund(StateRecord, kw_only=True):
    """One attempt to return money from one payment. One that we did not make has no `receipt`.

    By `listed_by_ms`, a refund that Razorpay has hinted at, or that an unanswered try made, must be in its list.
    A failed one is `closed` once nothing is owed for it. One that we did not make `stands_in` for a failed one of
    ours if it came while that was open. Otherwise it is a gift, and leaves partial refunds as they are.
    """

    payment_id: str
    receipt: str = ""
    status: Literal["requested", "void", "pending", "processed", "failed"] = "requested"
    razorpay_id: str = ""
    amount_paise: int
    speed: str = ""
    error: str = ""
    unsure: bool = False
    requested_ms: int
    accepted_ms: int = 0
    listed_by_ms: int = 0
    rechecked: bool = False
    is_partial: bool = False
    closed: bool = False
    repaid_by: Literal["", "wallet", "manual"] = ""
    stands_in: bool = False

    @property
    def is_accepted(self) -> bool:
        return self.status in ("pending", "processed")


class Credit(StateRecord, kw_only=True):
    """Money for one of the customer's wallets. It counts once the platform has confirmed it."""

    id: str
    wallet: Wallet
    amount_paise: int
    published: bool = False
    confirmed_ms: int = 0


class EarlyCommand(StateRecord, kw_only=True):
    """A command from Kafka that came before what it needs."""

    name: str
    packed: bytes
    since_ms: int


class Order(Subject, kw_only=True):
    """`payment_id` is the payment that counts as this order's; any other that is captured goes back, bar a tip's.

    The two `charge` fields are a cancellation charge, by where it is kept from. `told` is what payees have been told.
    `discounts` are the codes and paise from which the rules worked out the platform's part.
    """

    terms: Terms
    policy: OrderPolicy
    status: OrderStatus = "pending"
    announced_status: str = "unpaid"
    placed_ms: int
    discounts: list[tuple[str, int]] = []
    paid_ms: int = 0
    payment_id: str = ""
    wallet_debited: bool = False
    answer: Literal["", "yes", "no"] = ""
    answered_ms: int = 0
    answer_reason: str = ""
    answer_waived: bool = False
    admin_review: bool = False
    clock_started: bool = False
    warned: bool = False
    grace_until_ms: int = 0
    driver_id: str = ""
    canceled_by: str = ""
    cancel_reason: str = ""
    shares: list[Share] = []
    checkouts: list[Checkout] = []
    payments: list[Payment] = []
    transfers: list[Transfer] = []
    refunds: list[Refund] = []
    credits: list[Credit] = []
    disputes: list[Dispute] = []
    parts: list[Part] = []
    compensations: list[Compensation] = []
    tips: list[Tip] = []
    charge_online_paise: int = 0
    charge_wallet_paise: int = 0
    replaced_driver_ids: list[str] = []
    told: dict[str, Dues] = {}
    awaiting_checkout: list[Caller] = []
    twin_check_ms: int = 0
    closing: CloseUndelivered | None = None
    manual_refund: MarkManuallyRefunded | None = None
    adopting: AdoptOrder | None = None
    adopted: bool = False
    stall_reported: bool = False
    early_commands: list[EarlyCommand] = []
    command_ids: list[str] = []
    event_ids: list[str] = []
    booked: list[Posting] = []

    @property
    def is_cash(self) -> bool:
        return self.terms.payment_method == "cash_on_delivery"

    @property
    def is_canceled(self) -> bool:
        return self.status == "canceled"

    @property
    def is_under_way(self) -> bool:
        """An order that was taken over can be under way with no answer on record."""
        return self.status not in ("pending", "canceled")

    @property
    def is_picked_up(self) -> bool:
        return self.status in ("picked_up", "delivered", "failed")

    @property
    def is_complete(self) -> bool:
        """Without a driver of the platform's, nothing need be reported after the food has left."""
        return self.status == "delivered" or (self.is_picked_up and self.terms.fulfilment != "delivery")

    @property
    def owes_refund(self) -> bool:
        return self.is_canceled or (self.closing is not None and self.closing.refund_customer)

    @property
    def is_sold(self) -> bool:
        """Whether the platform has earned its own share."""
        return self.is_complete or (self.closing is not None and not self.closing.refund_customer)

    @property
    def sale_stands(self) -> bool:
        """Whether the restaurant keeps what it earned, and so pays commission and TDS on it."""
        return self.is_sold or (self.closing is not None and self.closing.borne_by != "restaurant")

    @property
    def has_ended(self) -> bool:
        return self.is_canceled or self.is_complete or self.closing is not None

    def share(self, kind: str) -> Share | None:
        for share in self.shares:
            if share.kind == kind:
                return share
        return None

    def payment(self, payment_id: str) -> Payment | None:
        for payment in self.payments:
            if payment.id == payment_id:
                return payment
        return None

    def checkout(self, razorpay_order_id: str) -> Checkout | None:
        for checkout in self.checkouts:
            if razorpay_order_id and checkout.razorpay_order_id == razorpay_order_id:
                return checkout
        return None

    def current_checkout(self) -> Checkout | None:
        for checkout in reversed(self.checkouts):
            if checkout.status != "tip":
                return checkout if checkout.status in ("requested", "open") else None
        return None

    def is_disputed(self, payment_id: str) -> bool:
        return any(dispute.is_open and dispute.payment_id == payment_id for dispute in self.disputes)

    def payment_behind(self, source: str) -> Payment | None:
        """The captured payment that a payment's or Razorpay order's id stands for."""
        found = None
        for payment in self.payments:
            if source in (payment.id, payment.razorpay_order_id) and payment.status == "captured":
                if payment.id == self.payment_id:
                    return payment
                found = found or payment
        return found

    def must_return(self, payment: Payment) -> bool:
        if payment.status != "captured" or payment.is_tip:
            return False
        return payment.id != self.payment_id or self.owes_refund

    def funds_shares(self, payment: Payment) -> bool:
        return payment.id == self.payment_id and not self.is_canceled
