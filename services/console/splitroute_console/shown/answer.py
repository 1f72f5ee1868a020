"""The one sentence that answers "where is my money?"."""

from typing import NamedTuple

from splitroute_common.rupees import rupees
from splitroute_console.shown.split import Flow, Order, Place, is_funded

_WORST_FIRST = ("bad", "wait", "info", "good", "plain")
_ENDINGS = {"canceled": "The order was canceled", "failed": "The order never arrived"}
_UNREPAID = {"pending": ("wait", "is being refunded"), "failed": ("bad", "could not be refunded")}


class Answer(NamedTuple):
    tone: str
    sentence: str


def answer_for(order: Order, flows: list[Flow]) -> Answer:
    total, ending = rupees(order["total_paise"]), _ENDINGS.get(order["order_status"])
    places = [place for flow in flows for place in flow.places if place.phrase and place.paise]
    places += _other_payments(order)
    if not is_funded(order) and not places:
        return _unpaid(order, total, ending)
    paid = f"The customer paid {total}{' in cash' if order['payment_method'] == 'cash_on_delivery' else ''}"
    parts = [f"{rupees(abs(place.paise))} {place.phrase}" for place in places]
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
    tone = min((place.tone for place in places), key=_WORST_FIRST.index, default="plain")
    return Answer(tone, ": ".join(filter(None, [ending or paid, listed])) + ".")


def _other_payments(order: Order) -> list[Place]:
    """A second or late payment is no part of the split, and is what its customer will be asking about."""
    latest = {each["razorpay_payment_id"]: each for each in order["refunds"]}
    latest.pop(order["razorpay_payment_id"], None)
    places = []
    for refund in latest.values():
        repaid = refund["status"] == "success" or refund["refund_method"] != "original"
        tone, fate = ("good", "was returned") if repaid else _UNREPAID[refund["status"]]
        places.append(Place(refund["amount_paise"], "", tone, f"from a payment that did not count {fate}"))
    return places


def _unpaid(order: Order, total: str, ending: str | None) -> Answer:
    if ending:
        return Answer("plain", f"{ending}, and nothing was paid.")
    if order["payment_method"] == "cash_on_delivery":
        return Answer("info", f"Nothing has been paid yet: the customer owes {total} in cash on delivery.")
    if order["payment_status"] == "processing":
        return Answer("wait", f"The app says that {total} was paid, and Razorpay has yet to confirm it.")
    return Answer("plain", f"The customer has not paid the {total} yet, so no money has moved.")
