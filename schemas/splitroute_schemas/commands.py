"""What a caller asks of the engine, and the engine's answer."""

from typing import Literal

from splitroute_schemas.events import PayeeAccount
from splitroute_schemas.policy import Gate, OrderPolicy, PayeePolicy, Slab
from splitroute_schemas.record import Record

Fulfilment = Literal["delivery", "takeaway", "own_riders"]
PaymentMethod = Literal["online", "cash_on_delivery"]
Canceler = Literal["customer", "restaurant", "admin", "driver"]
Bearer = Literal["platform", "restaurant", "driver"]


class Caller(Record, kw_only=True):
    """Where the reply goes. A command that reaches Kafka after `expires_ms` is dropped.

    A command that came over Kafka has only a `command_id`, and is answered with a CommandResult.
    """

    command_id: str = ""
    request_id: str = ""
    reply_partition: int = 0
    expires_ms: int = 0


def customer_key(customer_id: str) -> str:
    return f"customers/{customer_id}"


class Command(Record, kw_only=True):
    """Some have `acting_for`: a customer's or payee's key. To them, an order that is not theirs does not exist."""

    caller: Caller


class Amounts(Record, kw_only=True):
    """Paise. `platform_discount` is the part of `discount` that the platform funds.

    `driver_pay` is what the driver earns before the tip, where that differs from `delivery`.
    """

    food: int
    packaging: int = 0
    discount: int = 0
    platform_discount: int = 0
    delivery: int = 0
    driver_pay: int | None = None
    tip: int = 0
    handling_fee: int = 0
    additional_charge: int = 0
    tax: int = 0
    wallet: int = 0


class Terms(Record, kw_only=True):
    """An order as the platform placed it. `contacts_ref` names an encrypted row in PostgreSQL."""

    number: str
    customer_id: str
    restaurant_id: str
    payment_method: PaymentMethod
    fulfilment: Fulfilment = "delivery"
    amounts: Amounts
    expected_total_paise: int | None = None
    zone: str = ""
    schedule_at_ms: int = 0
    contacts_ref: str = ""
    wallet_refund_consent: bool = False


class Standing(Record, kw_only=True):
    """A payee as the writer of a command saw it. `available` means approved and open."""

    payee_id: str
    version: int
    account_id: str
    active: bool
    available: bool
    in_debt: bool = False


def standing_of(account: PayeeAccount) -> Standing:
    return Standing(
        payee_id=account.id,
        version=account.version,
        account_id=account.razorpay_account_id,
        active=account.status == "active",
        available=account.approved and account.open,
        in_debt=account.in_debt,
    )


class Discount(Record, kw_only=True):
    """One of an order's discounts, and how many millionths of it the platform funds."""

    amount_paise: int
    platform_ppm: int
    code: str = ""


class PlaceOrder(Command, kw_only=True):
    """With `fee_slabs`, even an empty list, they decide the handling fee.

    Likewise `discounts` decide the platform's part of the discount, and with `tax_from_rates` the rates decide the tax.
    """

    terms: Terms
    policy: OrderPolicy
    fee_slabs: list[Slab] | None = None
    discounts: list[Discount] | None = None
    tax_from_rates: bool = False


class AdoptOrder(PlaceOrder, kw_only=True):
    """Takes over an order that another system began. It is answered once the gateway has been asked."""

    razorpay_order_id: str
    status: Literal["pending", "confirmed", "processing", "handover", "picked_up", "delivered"] = "pending"
    restaurant: Standing
    driver: Standing | None = None


class StartCheckout(Command, kw_only=True):
    """Without the right restaurant's standing, the reply is RESTAURANT_NEEDED, with its id as the message."""

    restaurant: Standing | None = None
    acting_for: str = ""


class ConfirmSignature(Command, kw_only=True):
    """The customer's app showed a valid Checkout signature."""

    razorpay_order_id: str
    razorpay_payment_id: str
    acting_for: str = ""


class ConfirmWalletDebit(Command, kw_only=True):
    amount_paise: int


class ConfirmWalletCredit(Command, kw_only=True):
    credit_id: str


class Accept(Command, kw_only=True):
    status: Literal["confirmed", "processing", "handover"] = "confirmed"
    acting_for: str = ""


class Reject(Command, kw_only=True):
    reason: str
    acting_for: str = ""


class Cancel(Command, kw_only=True):
    """`charge_paise` is kept out of the refund. With one, a customer can cancel an order that was accepted."""

    by: Canceler
    reason: str
    acting_for: str = ""
    charge_paise: int = 0


class AssignDriver(Command, kw_only=True):
    driver: Standing
    acting_for: str = ""
    gate: Gate | None = None  # says whether a driver may take an order that the restaurant has not answered


class PickUp(Command, kw_only=True):
    driver_id: str = ""
    gate: Gate
    acting_for: str = ""


class Deliver(Command, kw_only=True):
    driver_id: str = ""
    gate: Gate
    acting_for: str = ""


class ReportRestaurantClosed(Command, kw_only=True):
    """Like StartCheckout, it is answered RESTAURANT_NEEDED until it has the right restaurant's standing."""

    driver_id: str
    reason: str
    restaurant: Standing | None = None
    acting_for: str = ""


class CloseUndelivered(Command, kw_only=True):
    """Ends an order that was picked up and will never arrive. `borne_by` pays for what the customer does not."""

    admin: str
    reason: str
    refund_customer: bool
    pay_driver: bool
    borne_by: Bearer = "platform"


class RetryRefund(Command, kw_only=True):
    admin: str


class MarkManuallyRefunded(Command, kw_only=True):
    """Answered once the gateway has been asked whether it has a refund after all.

    With a `payment_id`, it holds only if exactly `amount_paise` of that payment is owed.
    """

    admin: str
    notes: str
    approved_by: str = ""
    payment_id: str = ""
    amount_paise: int = 0


class BackfillConfirmation(Command, kw_only=True):
    gate: Gate


class Describe(Command, kw_only=True):
    """Asks for an order or payee as it stands, and changes nothing."""


class PayeeDetails(Record, kw_only=True):
    """`profile_ref` names an encrypted row in PostgreSQL; `bank_ref` is a keyed digest of the bank details.

    `problem` says why the details cannot be sent to Razorpay, if they cannot.
    """

    name: str
    vendor_id: str = ""
    approved: bool = True
    open: bool = True
    business_type: str
    profile_ref: str
    bank_ref: str = ""
    bank_last4: str = ""
    problem: str = ""
    adopt_account_id: str = ""
    adopt_product_id: str = ""
    has_pan: bool = True


class PutPayee(Command, kw_only=True):
    details: PayeeDetails
    policy: PayeePolicy
    requested_by: str = "platform"


class DecideBankChange(Command, kw_only=True):
    """`bank_last4` is of the account that the admin was shown, lest it be replaced while they look.

    So is `requested_by`, if it is given.
    """

    admin: str
    approve: bool
    bank_last4: str
    requested_by: str = ""


class RetryOnboarding(Command, kw_only=True):
    pass


class Reply(Record, kw_only=True):
    """Keyed by request id. An empty `code` is a success, with JSON in `data`, or a `payee`."""

    code: str = ""
    message: str = ""
    field: str = ""
    data: bytes = b""
    payee: PayeeAccount | None = None
