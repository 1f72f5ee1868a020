"""An order from placing to delivery, and what can be added to it."""

from typing import Any

import msgspec

from splitroute_api.bodies import additions, admin, checkout, milestones, order
from splitroute_api.finance.additions import KEY_CHARACTERS_MAX, KEY_HEADER
from splitroute_api.openapi.answers import order as answers
from splitroute_api.openapi.answers.books import APPROVAL
from splitroute_api.openapi.bodies import CREDIT_ID
from splitroute_api.openapi.operation import DRY_RUN, ORDER_ID, PAGED, Operation, Operations, text_of
from splitroute_api.openapi.shapes import Schema, either, page_of, says

EXAMPLE = {
    "customer_id": "c7",
    "restaurant_id": "r1",
    "payment_method": "online",
    "amounts": {"food": 45500, "delivery": 4000, "tip": 1000, "handling_fee": 1500, "tax": 2500},
}
_GATEWAY = "GATEWAY_REFUSED GATEWAY_UNAVAILABLE"
_FOR_PLATFORM = either(answers.ORDER, answers.DRY_RUN)
_FOR_PAYEES = either(answers.ORDER, answers.PAYEE_ORDER, answers.DRY_RUN)
_KEY = text_of(
    "**Required**, except in a dry run. Yours, unique within the order, and the same on a repeat",
    KEY_CHARACTERS_MAX,
    "k1",
)


def _step(
    name: str, summary: str, answer: Schema, body: msgspec.json.Decoder[Any], example: object, **more: Any
) -> Operation:
    return Operation(name, summary, answer, body, example, ORDER_ID | DRY_RUN, **more)


ORDERS: Operations = {
    "PUT /orders/{id}": Operation(
        "placeOrder",
        "Place or change an order",
        answers.ORDER,
        order.ORDER,
        EXAMPLE,
        ORDER_ID,
        description="The restaurant must have been put. The customer's contacts are stored encrypted.",
        refusals="AMOUNTS_DO_NOT_ADD_UP ALREADY_PAID",
    ),
    "GET /orders/{id}": Operation(
        "getOrder",
        "Read an order",
        either(answers.ORDER_WITH_TIMELINE, answers.CUSTOMER_ORDER, answers.PAYEE_ORDER),
        parameters=ORDER_ID,
        description="It reads the ledger, which can be a moment behind a command's answer.",
    ),
    "POST /orders/{id}/accept": _step(
        "acceptOrder",
        "The restaurant accepts",
        _FOR_PAYEES,
        milestones.ACCEPT,
        {"status": "confirmed"},
        refusals="NOT_PAID ORDER_CANCELED",
    ),
    "POST /orders/{id}/reject": _step(
        "rejectOrder",
        "The restaurant declines",
        _FOR_PAYEES,
        milestones.REJECT,
        {"reason": "Out of stock"},
        refusals="ALREADY_ACCEPTED",
    ),
    "POST /orders/{id}/assign-driver": _step(
        "assignDriver",
        "Assign a driver",
        _FOR_PAYEES,
        milestones.ASSIGN,
        {"driver_id": "d1"},
        refusals="DRIVER_UNAVAILABLE NO_DRIVER_NEEDED",
    ),
    "POST /orders/{id}/picked-up": _step(
        "pickUpOrder",
        "The food is picked up",
        _FOR_PAYEES,
        milestones.HANDOVER,
        {"driver_id": "d1"},
        description="Releases the restaurant's share.",
        refusals="NOT_ACCEPTED NO_DRIVER_ASSIGNED WRONG_DRIVER",
    ),
    "POST /orders/{id}/delivered": _step(
        "deliverOrder",
        "The food is delivered",
        _FOR_PAYEES,
        milestones.HANDOVER,
        {"driver_id": "d1"},
        description="Releases the driver's share.",
        refusals="WRONG_DRIVER ORDER_CANCELED",
    ),
    "POST /orders/{id}/cancel": _step(
        "cancelOrder",
        "Cancel and refund an order",
        either(*_FOR_PAYEES["anyOf"], answers.CUSTOMER_ORDER),
        milestones.CANCEL,
        {"by": "customer", "reason": "Ordered by mistake"},
        refusals="CANCEL_AFTER_PICKUP DRIVER_CANCEL_BLOCKED CHARGE_EXCEEDS_PAYMENT",
    ),
    "POST /orders/{id}/wallet-debit/confirm": _step(
        "confirmWalletDebit",
        "Confirm a wallet's debit",
        _FOR_PLATFORM,
        milestones.WALLET_DEBIT,
        {"amount_paise": 5000},
        refusals="WALLET_AMOUNT_MISMATCH",
    ),
    "POST /orders/{id}/wallet-credits/{credit_id}/confirm": Operation(
        "confirmWalletCredit",
        "Confirm a wallet's credit",
        _FOR_PLATFORM,
        parameters=ORDER_ID | {"credit_id": says("As in the order's `wallet_credits`", CREDIT_ID)} | DRY_RUN,
        refusals="WALLET_CREDIT_NOT_FOUND",
    ),
    "GET /vendor/pending-orders": Operation(
        "listPendingOrders",
        "List the orders that await an answer",
        page_of("orders", answers.PAYEE_ORDER),
        parameters=PAGED,
    ),
    "POST /delivery-man/accept-order": Operation(
        "takeOrder",
        "A driver takes an order",
        answers.PAYEE_ORDER,
        milestones.TAKE,
        {"order_id": "1042"},
        refusals="DRIVER_UNAVAILABLE",
    ),
    "POST /delivery-man/report-restaurant-closed": Operation(
        "reportRestaurantClosed",
        "Report the restaurant closed",
        either(answers.ORDER, answers.PAYEE_ORDER),
        milestones.CLOSED_ORDER,
        {"order_id": "1042", "driver_id": "d1", "reason": "The shutters are down"},
        description="Cancels and refunds the order. An API key must give `driver_id`.",
        refusals="CANNOT_REPORT_CLOSED NOT_YOUR_ORDER",
    ),
    "POST /orders/{id}/adopt": Operation(
        "adoptOrder",
        "Take over another system's order",
        answers.ORDER,
        order.ADOPTION,
        EXAMPLE | {"razorpay_order_id": "order_AAAAAAAAAAAAAA", "status": "pending"},
        ORDER_ID,
        description="Nothing is adopted unless Razorpay bears out the amount, the capture and the transfers. "
        "No slab or rule applies, so `discounts` is refused.",
        refusals=f"ORDER_EXISTS ADOPTION_MISMATCH {_GATEWAY}",
    ),
    "POST /orders/{id}/close-undelivered": Operation(
        "closeUndelivered",
        "End an order that will never arrive",
        answers.ORDER,
        admin.UNDELIVERED,
        {"reason": "Nobody came to the door", "refund_customer": False, "pay_driver": True},
        ORDER_ID,
        refusals="NOT_PICKED_UP ALREADY_DELIVERED",
    ),
}

CHECKOUT: Operations = {
    "POST /payment/create-order": Operation(
        "startCheckout",
        "Start a payment",
        answers.CHECKOUT,
        checkout.CREATE_ORDER,
        {"order_id": "1042"},
        description="Gives what Razorpay Checkout needs. Other fields are ignored, so a client's amounts never count.",
        refusals=f"ALREADY_PAID COD_ORDER WALLET_ONLY_ORDER RESTAURANT_UNAVAILABLE RESTAURANT_NOT_LINKED {_GATEWAY}",
    ),
    "POST /payment/verify-signature": Operation(
        "verifySignature",
        "Check Checkout's signature",
        answers.SIGNATURE_RESULT,
        checkout.SIGNATURE,
        {
            "order_id": "1042",
            "razorpay_order_id": "order_AAAAAAAAAAAAAA",
            "razorpay_payment_id": "pay_AAAAAAAAAAAAAA",
            "razorpay_signature": "0" * 64,
        },
        description="A valid signature never marks an order paid. Only Razorpay's word does.",
        refusals="INVALID_SIGNATURE",
    ),
}

ADDITIONS: Operations = {
    "POST /orders/{id}/refunds": _step(
        "refundPart",
        "Refund a part",
        _FOR_PLATFORM,
        additions.REFUND,
        {"amount_paise": 5000, "borne_by": "restaurant", "reason": "A dish was missing"},
        headers={KEY_HEADER: _KEY},
        refusals="REFUND_EXCEEDS_PAYMENT IDEMPOTENCY_KEY_REUSED OVER_ROLE_LIMIT DISPUTE_OPEN",
    ),
    "POST /orders/{id}/compensations": _step(
        "compensate",
        "Compensate a payee",
        _FOR_PLATFORM,
        additions.COMPENSATION,
        {"to": "driver", "amount_paise": 2000, "reason": "A long wait"},
        headers={KEY_HEADER: _KEY},
        refusals="IDEMPOTENCY_KEY_REUSED OVER_ROLE_LIMIT",
    ),
    "POST /orders/{id}/tips": _step(
        "addTip",
        "Tip after delivery",
        either(answers.TIP_CHECKOUT, answers.DRY_RUN),
        additions.TIP,
        {"amount_paise": 2000},
        headers={KEY_HEADER: _KEY},
        description="Without `wallet`, the answer has what Razorpay Checkout needs.",
        refusals=f"NOT_DELIVERED IDEMPOTENCY_KEY_REUSED {_GATEWAY}",
    ),
    "POST /admin/order/retry-refund/{id}": Operation(
        "retryRefund",
        "Try a failed refund again",
        answers.ORDER,
        parameters=ORDER_ID,
        refusals="REFUND_NOT_FAILED MANUAL_REFUND_WAITING",
    ),
    "POST /admin/order/mark-manually-refunded/{id}": Operation(
        "requestManualRefund",
        "Record a refund made by hand",
        APPROVAL,
        admin.MANUAL_REFUND,
        {"notes": "NEFT 0001", "amount_paise": 54500},
        ORDER_ID,
        statuses=(202,),
        refusals="REFUND_NOT_FAILED AMOUNT_CHANGED",
    ),
}
