"""An order's facts and history, for someone outside. Everything is listed in, so no split or note can slip through."""

from collections.abc import Iterable
from html import escape
from typing import Any

from splitroute_common.rupees import rupees
from splitroute_common.shown_times import when

_SENTENCES = {
    "order_placed": "The customer placed the order, for {amount}",
    "order_changed": "The order was changed, and came to {amount}",
    "razorpay_order_created": "Razorpay Checkout was opened for {amount}",
    "client_signature_verified": "The customer's app returned Razorpay's signature for the payment",
    "payment_authorized": "The customer's bank authorized {amount}",
    "payment_captured": "The payment of {amount} was captured",
    "duplicate_capture": "A second payment of {amount} was captured, to be refunded",
    "late_capture_on_canceled_order": "A payment of {amount} was captured after the cancellation, to be refunded",
    "wallet_debited": "{amount} was paid from the customer's wallet",
    "restaurant_accepted": "The restaurant accepted the order",
    "restaurant_rejected": "The restaurant declined the order",
    "driver_assigned": "A driver was assigned",
    "driver_reassigned": "Another driver took over",
    "order_picked_up": "The food was picked up",
    "order_delivered": "The order was delivered",
    "order_canceled": "The order was canceled",
    "order_closed_undelivered": "The order was closed as undelivered",
    "tip_added": "After delivery, the customer added a tip of {amount}",
    "refund_created": "Razorpay accepted a refund of {amount}",
    "refund_processed": "{amount} was refunded to the customer",
    "refund_made_outside": "{amount} was refunded from Razorpay's dashboard",
    "admin_manual_refund": "{amount} was repaid to the customer outside Razorpay",
    "wallet_credited": "{amount} was credited to the customer's wallet",
    "payment_disputed": "The customer disputed {amount}",
}
_BILL = {
    "food": "Food",
    "packaging": "Packaging",
    "discount": "Discount",
    "delivery": "Delivery",
    "tip": "Tip",
    "handling_fee": "Handling fee",
    "additional_charge": "Additional charge",
    "tax": "Tax",
}
_PUBLIC_REFERENCES = ("order_", "pay_", "rfnd_", "disp_")
_STYLE = (
    "body{font:11pt sans-serif;max-width:46em;margin:2em auto}table{border-collapse:collapse;width:100%}"
    "td{border-bottom:1px solid #ccc;padding:.3em .5em;vertical-align:top}tr{break-inside:avoid}"
)


def gather(
    order: dict[str, Any], dispute: dict[str, Any], timeline: list[dict[str, Any]], restaurant: str
) -> dict[str, Any]:
    facts = {
        "Dispute": dispute["id"],
        "Disputed payment": dispute["razorpay_payment_id"],
        "Disputed amount": rupees(dispute["amount_paise"]),
        "Reason given": dispute["reason"],
        "Respond by": when(dispute["respond_by"], seconds=True),
        "Order number": order["number"],
        "Razorpay order": order["razorpay_order_id"],
        "Customer": order["customer_id"],
        "Restaurant": restaurant,
        "Fulfilment": "Takeaway" if order["fulfilment"] == "takeaway" else "Delivery",
        "Order status": order["order_status"].replace("_", " ").capitalize(),
        "Canceled by": {"admin": "platform"}.get(order["canceled_by"], order["canceled_by"]),
    }
    amounts = order["amounts"] | {"discount": -order["amounts"]["discount"]}
    bill = [(label, amounts[name]) for name, label in _BILL.items() if amounts[name]]
    bill.append(("Total", order["total_paise"]))
    paid = {
        "Paid from wallet": amounts["wallet"],
        "Paid online": order["captured_amount_paise"],
        "Cancellation charge": order["cancellation_charge_paise"],
    }
    return {
        "title": f"Evidence for dispute {dispute['id']}",
        "facts": [{"label": label, "value": value} for label, value in facts.items() if value],
        "bill": [{"label": label, "amount_paise": paise} for label, paise in (*bill, *paid.items()) if paise],
        "timeline": [
            {
                "at": event["at"],
                "sentence": _SENTENCES[event["name"]].format(amount=rupees(event["amount_paise"])),
                "reference": event["reference"] if event["reference"].startswith(_PUBLIC_REFERENCES) else None,
            }
            for event in timeline
            if event["name"] in _SENTENCES
        ],
    }


def as_page(gathered: dict[str, Any]) -> str:
    """One file that needs nothing else, to print as a PDF."""
    title = escape(gathered["title"])
    sections = (
        _table("The order", ((fact["label"], fact["value"]) for fact in gathered["facts"])),
        _table("The bill", ((line["label"], rupees(line["amount_paise"])) for line in gathered["bill"])),
        _table(
            "What happened",
            ((when(e["at"], seconds=True), e["sentence"], e["reference"]) for e in gathered["timeline"]),
        ),
    )
    head = f'<meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    return (
        f'<!doctype html>\n<html lang="en"><head>{head}</head><body><h1>{title}</h1>{"".join(sections)}</body></html>\n'
    )


def _table(heading: str, rows: Iterable[tuple[str | None, ...]]) -> str:
    cells = ("".join(f"<td>{escape(cell or '')}</td>" for cell in row) for row in rows)
    return f"\n<h2>{heading}</h2><table>" + "".join(f"\n<tr>{row}</tr>" for row in cells) + "</table>"
