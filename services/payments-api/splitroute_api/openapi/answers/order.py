"""An order, as each kind of caller sees it."""

from typing import get_args

from splitroute_api.access import parties
from splitroute_api.bodies import additions
from splitroute_api.openapi.shapes import (
    FLAG,
    INTEGER,
    INTEGER_OR_NULL,
    NULL,
    NUMBER,
    TEXT,
    TEXT_OR_NULL,
    TIME,
    TIME_OR_NULL,
    TRUE,
    Named,
    choice,
    each,
    either,
    extended,
    list_of,
    map_of,
    only,
    or_null,
    perhaps_with,
    record,
    says,
)
from splitroute_schemas.commands import Amounts, Fulfilment, PaymentMethod
from splitroute_schemas.policy import Rates

_BEARER, _WALLET, _SHARE_TYPE = choice(*additions.BEARERS), choice(*additions.WALLETS), choice("restaurant", "delivery")
_ORDER_STATUS = choice("pending", "confirmed", "processing", "handover", "picked_up", "delivered", "canceled", "failed")
_PAYMENT_STATUS = choice(
    *("unpaid", "processing", "paid_held", "partially_released", "paid"),
    *("refund_pending", "refund_failed", "refunded", "refunded_to_wallet"),
)
_KEY = says("Its idempotency key", TEXT)

AMOUNTS = Named(
    "Amounts", record(**dict.fromkeys(Amounts.__struct_fields__, INTEGER) | {"driver_pay": INTEGER_OR_NULL})
)
RATES = Named("Rates", says("`ppm` is millionths", record(**dict.fromkeys(Rates.__struct_fields__, INTEGER))))
CHARGES = Named(
    "Charges",
    says(
        "Paise. `gross` is the restaurant's sale, which commission and TDS are reckoned on",
        record(**each(INTEGER, "gross commission gst_on_commission gst_on_fees gst_on_delivery tds tds_deferred")),
    ),
)
SHARE = Named(
    "Share",
    record(
        type=_SHARE_TYPE,
        payee=says("`restaurants/ID` or `drivers/ID`", TEXT_OR_NULL),
        amount_paise=INTEGER,
        transfer_paise=says("The part sent through Razorpay", INTEGER),
        deducted_paise=INTEGER,
        payable_paise=says("The part owed in the books instead", INTEGER),
        payable_reason=TEXT_OR_NULL,
        earned=FLAG,
    ),
)
TRANSFER = Named(
    "Transfer",
    record(
        type=TEXT_OR_NULL,
        razorpay_transfer_id=TEXT_OR_NULL,
        linked_account_id=TEXT,
        **each(INTEGER, "amount_paise reversed_paise"),
        status=choice("created", "on_hold", "released", "reversed", "failed"),
        on_hold=FLAG,
        error_message=TEXT_OR_NULL,
    ),
)
REFUND = Named(
    "Refund",
    record(
        **each(TEXT_OR_NULL, "razorpay_refund_id receipt speed error_message"),
        razorpay_payment_id=TEXT,
        amount_paise=INTEGER,
        status=choice("pending", "success", "failed", "manually_refunded"),
        refund_method=choice("original", "wallet", "manual"),
        gateway_refund_at=TIME_OR_NULL,
    ),
)
WALLET_CREDIT = Named("WalletCredit", record(id=TEXT, wallet=_WALLET, amount_paise=INTEGER, credited_at=TIME_OR_NULL))
PARTIAL_REFUND = Named(
    "PartialRefund",
    record(
        id=_KEY,
        **each(INTEGER, "amount_paise online_paise wallet_paise restaurant_paise driver_paise platform_paise"),
        borne_by=_BEARER,
        receipt=TEXT_OR_NULL,
        **each(TEXT, "reason by"),
        at=TIME,
    ),
)
COMPENSATION = Named(
    "Compensation",
    record(
        id=_KEY,
        **each(TEXT, "payee reason by"),
        amount_paise=INTEGER,
        borne_by=choice(*additions.COMPENSATION_BEARERS),
        at=TIME,
    ),
)
TIP = Named(
    "Tip",
    record(
        id=_KEY,
        amount_paise=INTEGER,
        wallet=or_null(_WALLET),
        **each(TEXT_OR_NULL, "razorpay_order_id razorpay_payment_id"),
        paid=FLAG,
    ),
)
DISPUTE = Named(
    "Dispute",
    record(
        **each(TEXT, "id razorpay_payment_id"),
        status=says("Razorpay's", TEXT),
        **each(TEXT_OR_NULL, "phase reason"),
        **each(INTEGER, "amount_paise deducted_paise"),
        borne_by=_BEARER,
        respond_by=TIME_OR_NULL,
    ),
)
ORDER = Named(
    "Order",
    record(
        **each(TEXT, "id number"),
        order_status=says("`failed` if it was closed as undelivered", _ORDER_STATUS),
        payment_status=says("`processing` while only the customer's app says paid", _PAYMENT_STATUS),
        payment_method=choice(*get_args(PaymentMethod)),
        fulfilment=choice(*get_args(Fulfilment)),
        **each(TEXT, "customer_id restaurant_id"),
        **each(TEXT_OR_NULL, "driver_id zone"),
        amounts=AMOUNTS,
        total_paise=INTEGER,
        online_payable_paise=says("The part to pay at Razorpay", INTEGER),
        platform_share_paise=says("The total less the shares. It can be negative", INTEGER),
        rates=or_null(RATES),
        charges=or_null(CHARGES),
        shares=list_of(SHARE),
        **each(TEXT_OR_NULL, "razorpay_order_id razorpay_payment_id"),
        captured_amount_paise=INTEGER,
        transfers=list_of(TRANSFER),
        refunds=list_of(REFUND),
        wallet_credits=list_of(WALLET_CREDIT),
        refundable_paise=says("What can still be refunded in part", INTEGER),
        **each(INTEGER, "refund_owed_paise cancellation_charge_paise"),
        refund_needs_attention=FLAG,
        partial_refunds=list_of(PARTIAL_REFUND),
        compensations=list_of(COMPENSATION),
        tips=list_of(TIP),
        disputes=list_of(DISPUTE),
        answer=says("The restaurant's", or_null(choice("yes", "no"))),
        answer_reason=TEXT_OR_NULL,
        admin_review=says("Whether a person should look at it", FLAG),
        canceled_by=or_null(choice("customer", "restaurant", "admin", "deliveryman", "system")),
        cancel_reason=TEXT_OR_NULL,
        **each(TIME_OR_NULL, "answered_at schedule_at paid_at"),
        updated_at=TIME,
        sequence=says("Of two views, that with the higher is the newer", INTEGER),
    ),
)
POSTING = Named("Posting", record(account=TEXT, party=TEXT, amount_paise=says("A debit if positive", INTEGER)))
EVENT = Named(
    "Event",
    record(
        sequence=INTEGER,
        name=TEXT,
        at=TIME,
        amount_paise=INTEGER,
        reference=TEXT,
        alert=FLAG,
        details=map_of(TEXT),
        postings=list_of(POSTING),
    ),
)
_SETTLED = record(**each(TEXT, "razorpay_transfer_id settlement_id"), utr=TEXT_OR_NULL, settled_at=TIME_OR_NULL)
ORDER_WITH_TIMELINE = Named(
    "OrderWithTimeline",
    extended(
        ORDER,
        settlements=says("Each transfer that has reached a bank", or_null(list_of(_SETTLED))),
        timeline=says("Null while the ledger lacks the order, or is away", or_null(list_of(EVENT))),
    ),
)

_FOR_ALL = extended(only(ORDER, parties.FOR_ALL), amounts=Named("Bill", only(AMOUNTS, parties.BILL)))
CUSTOMER_ORDER = Named(
    "CustomerOrder",
    extended(
        _FOR_ALL, **only(ORDER, parties.FOR_CUSTOMER)["properties"], refunds=list_of(only(REFUND, parties.REFUND))
    ),
)
PAYEE_ORDER = Named(
    "PayeeOrder",
    says("As its vendor or driver sees it", extended(_FOR_ALL, share=or_null(only(SHARE, parties.SHARE)))),
)

_NAMED_AMOUNTS = list_of(record(name=TEXT, amount_paise=INTEGER))
DRY_RUN = Named(
    "DryRun",
    says(
        "What would happen. A customer, vendor or driver gets no more than their own view of the order",
        perhaps_with(
            record(dry_run=TRUE),
            order=says("Null if Razorpay would have to answer first", either(ORDER, CUSTOMER_ORDER, PAYEE_ORDER, NULL)),
            events=_NAMED_AMOUNTS,
            postings=list_of(POSTING),
            calls=_NAMED_AMOUNTS,
        ),
    ),
)

_INR = choice("INR")
_DISPLAY = "order_amount wallet_deducted payable_online delivery_charge handling_fee tax additional_charge tips"
CHECKOUT = Named(
    "Checkout",
    record(
        **each(TEXT, "razorpay_order_id key_id"),
        amount_paise=INTEGER,
        amount_rupees=NUMBER,
        currency=_INR,
        display=says("Rupees, with two decimals", record(**each(NUMBER, _DISPLAY))),
    ),
)
SIGNATURE_RESULT = record(order_id=TEXT, order_status=_ORDER_STATUS, payment_status=_PAYMENT_STATUS)
TIP_CHECKOUT = Named(
    "TipCheckout", extended(TIP, order_id=TEXT, key_id=TEXT_OR_NULL, amount_rupees=NUMBER, currency=_INR)
)
