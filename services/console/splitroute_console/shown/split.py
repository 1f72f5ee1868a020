"""Where each part of an order's money is now, and the ribbons that draw it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from splitroute_common.rupees import rupees

Order = dict[str, Any]

_ROW, _SOURCE_SHARE, _RIBBON_MIN = 100, 0.8, 2.5


class Place(NamedTuple):
    """`state` is its badge. `phrase` follows the amount, as in "₹50.00 is on hold for the driver"."""

    paise: int
    state: str
    tone: str
    phrase: str
    detail: str = ""


class Flow(NamedTuple):
    party: str
    name: str
    key: str | None
    places: list[Place]

    @property
    def paise(self) -> int:
        return sum(place.paise for place in self.places)


def is_funded(order: Order) -> bool:
    return bool(order["paid_at"]) or order["payment_status"] == "paid"


def flows_of(order: Order, names: Mapping[str, str]) -> list[Flow]:
    """They add up to the order's total, unless it ended unpaid."""
    flows = []
    if returned := list(_returned(order)):
        flows.append(Flow("customer", f"Customer {order['customer_id']}", None, returned))
    for share in order["shares"]:
        party, key = "restaurant" if share["type"] == "restaurant" else "driver", share["payee"]
        if share["amount_paise"] and (key or not _has_ended(order)):
            name = names.get(key, key) if key else "No driver yet"
            flows.append(Flow(party, name, key, list(_places_of(order, share, party))))
    rest = order["total_paise"] - sum(flow.paise for flow in flows)
    if rest and (is_funded(order) or not _has_ended(order)):
        flows.append(Flow("platform", "Platform", None, [_platforms(order, rest)]))
    return flows


def ribbons_of(flows: list[Flow]) -> list[tuple[str, str]]:
    """A party and a path for each flow, from one stack on the left to the middle of its row, 100 units square."""
    total, top, ribbons = sum(max(flow.paise, 0) for flow in flows) or 1, _ROW * (len(flows) - _SOURCE_SHARE) / 2, []
    for row, flow in enumerate(flows):
        if flow.paise > 0:
            width = max(_RIBBON_MIN, _ROW * _SOURCE_SHARE * flow.paise / total)
            end = _ROW * row + (_ROW - width) / 2
            upper = f"M0 {top:.1f}H8C58 {top:.1f} 46 {end:.1f} 100 {end:.1f}"
            lower = f"v{width:.1f}C46 {end + width:.1f} 58 {top + width:.1f} 8 {top + width:.1f}H0z"
            ribbons.append((flow.party, upper + lower))
            top += width
    return ribbons


def _has_ended(order: Order) -> bool:
    return order["order_status"] in ("canceled", "failed")


def _places_of(order: Order, share: dict[str, Any], party: str) -> Iterator[Place]:
    own = [each for each in order["transfers"] if each["type"] == share["type"]]
    transfer = next((each for each in reversed(own) if each["status"] not in ("reversed", "failed")), None)
    if order["order_status"] == "canceled" or (order["order_status"] == "failed" and not share["earned"]):
        yield _void(share, transfer, was_moved=any(each["status"] == "reversed" for each in own))
        return
    sent, deducted = share["transfer_paise"], share.get("deducted_paise", 0)
    if not is_funded(order):
        due = "Due on delivery" if order["payment_method"] == "cash_on_delivery" else "Due once the customer pays"
        yield Place(share["amount_paise"], "Not paid yet", "plain", "", due)
        return
    if sent and transfer and transfer["status"] == "released":
        yield Place(sent, "Released", "good", f"was released to the {party}", "Settles to their bank")
    elif sent and share["earned"]:
        yield Place(sent, "Being released", "wait", f"is being released to the {party}", "Earned, and still on hold")
    elif sent and transfer:
        until = "pickup" if party == "restaurant" and order["fulfilment"] != "own_riders" else "delivery"
        yield Place(sent, "On hold", "info", f"is on hold for the {party}", f"At Razorpay, until {until}")
    elif sent:
        yield Place(sent, "Set aside", "info", f"is set aside for the {party}", "In the platform's Razorpay balance")
    if (owed := share["payable_paise"]) or not sent:
        why = f"After {rupees(deducted)} deducted" if deducted else (share["payable_reason"] or "").replace("_", " ")
        detail = why[:1].upper() + why[1:] or "Not sent through Razorpay"
        if owed < 0:
            yield Place(owed, "Deducted", "plain", f"was deducted from the {party}'s balance", "Their part of a refund")
        elif share["earned"]:
            yield Place(owed, "In their balance", "wait", f"was added to the {party}'s balance", detail)
        else:
            yield Place(
                owed, "Set aside", "info", f"is set aside for the {party}", "Added to their balance once earned"
            )


def _void(share: dict[str, Any], transfer: dict[str, Any] | None, *, was_moved: bool) -> Place:
    amount = rupees(share["amount_paise"])
    if transfer:
        return Place(0, "Being taken back", "wait", "", f"{amount} is still in their account at Razorpay")
    return Place(0, "Taken back" if was_moved else "Not earned", "plain", "", f"Their share would have been {amount}")


def _returned(order: Order) -> Iterator[Place]:
    refunds = [each for each in order["refunds"] if each["razorpay_payment_id"] == order["razorpay_payment_id"]]

    def total(status: str, *, accepted: bool = False) -> int:
        chosen = (each for each in refunds if each["status"] == status and (each["razorpay_refund_id"] or not accepted))
        return sum(each["amount_paise"] for each in chosen)

    owed, to_wallet = order.get("refund_owed_paise", 0), order["wallet_credits"]
    has_failed = order["payment_status"] == "refund_failed" or order.get("refund_needs_attention")
    error = next((each["error_message"] for each in reversed(refunds) if each["error_message"]), "")
    credited = sum(each["amount_paise"] for each in to_wallet if each["credited_at"])
    crediting = sum(each["amount_paise"] for each in to_wallet) - credited
    disputes = [
        each for each in order.get("disputes", ()) if each["razorpay_payment_id"] == order["razorpay_payment_id"]
    ]
    lost = sum(each["deducted_paise"] for each in disputes if each["status"] == "lost")
    withheld = sum(each["deducted_paise"] for each in disputes) - lost
    places = (
        Place(owed, "Refund failed", "bad", "is still owed to the customer, because the refund failed", error)
        if has_failed
        else Place(owed, "Refund starting", "wait", "is about to be refunded", "Razorpay has yet to accept it"),
        Place(
            total("pending", accepted=True),
            "On its way",
            "wait",
            "is on its way back to the customer",
            "Razorpay has accepted the refund",
        ),
        Place(total("success"), "Refunded", "good", "was refunded to the customer", "To their card, UPI or bank"),
        Place(total("manually_refunded"), "Repaid by hand", "good", "was repaid by hand", "Outside Razorpay"),
        Place(crediting, "Going to wallet", "wait", "is going to the customer's wallet", "Not yet confirmed"),
        Place(credited, "In their wallet", "good", "went to the customer's wallet", "Confirmed"),
        Place(withheld, "Disputed", "wait", "is withheld by Razorpay for a dispute", "Until it is decided"),
        Place(lost, "Charged back", "plain", "went back to the customer in a dispute", "Through their bank"),
    )
    return (place for place in places if place.paise)


def _platforms(order: Order, paise: int) -> Place:
    if paise < 0:
        return Place(paise, "Platform's cost", "plain", "", "More goes out than the customer paid")
    if not is_funded(order):
        return Place(paise, "Not paid yet", "plain", "", "Fees and tax")
    if _has_ended(order):
        return Place(paise, "Not returned", "plain", "was not returned", "The postings show where it went")
    if order["order_status"] == "delivered":
        return Place(paise, "Kept", "good", "stays with the platform", "Fees and tax, before Razorpay's fees")
    return Place(paise, "Set aside", "info", "", "Fees and tax, earned on delivery")
