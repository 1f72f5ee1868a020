"""The API's answers as lines for a person to read."""

from collections.abc import Iterable, Iterator
from typing import Any

from splitroute_cli.output import table
from splitroute_common.rupees import rupees
from splitroute_common.shown_times import duration, when

Json = dict[str, Any]

_TRANSFER_PLACES = {"created": "being transferred", "on_hold": "on hold"}


def words(name: str | None) -> str:
    return (name or "").replace("_", " ")


def section(title: str, lines: Iterable[str]) -> Iterator[str]:
    """Nothing, if there are no lines."""
    if indented := [f"  {line}" for line in lines]:
        yield from ("", title, *indented)


def bearers(given: Json) -> str:
    """Of a partial refund or a compensation."""
    parts = ((who, given.get(f"{who}_paise")) for who in ("restaurant", "driver", "platform"))
    return ", ".join(f"{who} {rupees(paise)}" for who, paise in parts if paise) or str(given["borne_by"])


def order_page(page: Json) -> Iterator[str]:
    order, names = page["order"], {payee["key"]: payee["name"] for payee in page["payees"]}
    number = f" (number {order['number']})" if order["number"] != order["id"] else ""
    yield f"Order {order['id']}{number}: {words(order['order_status'])}, {words(order['payment_status'])}"
    facts = rupees(order["total_paise"]), words(order["payment_method"]), f"customer {order['customer_id']}"
    yield ", ".join(filter(None, (*facts, order["razorpay_order_id"], order["razorpay_payment_id"])))
    if order["canceled_by"]:
        yield f"Canceled by {order['canceled_by']}: {order['cancel_reason']}"

    split = [
        (share["type"], share["payee"], names.get(share["payee"]), rupees(share["amount_paise"]), _place(order, share))
        for share in order["shares"]
    ]
    yield from section("Split", table((), [*split, ("platform", "", "", rupees(order["platform_share_paise"]), "")]))
    charges = ((words(name), rupees(paise)) for name, paise in (order.get("charges") or {}).items() if paise)
    yield from section("Commission and tax", table((), charges))
    settled = ((s["razorpay_transfer_id"], s["utr"], when(s["settled_at"])) for s in page["settlements"])
    yield from section("Settled", table(("Transfer", "UTR", "On"), settled))
    yield from section("Refunds", table((), _refunds(order)))
    yield from section("Afterwards", table((), _additions(order)))
    yield from section("Needs attention", attention_items(page["attention"]))
    yield from section("Timeline", table((), map(_timeline_row, page["timeline"])))
    if page["timeline_is_cut"]:
        yield "  The middle of this timeline is left out."


def _place(order: Json, share: Json) -> str:
    places = [
        " ".join(filter(None, (_TRANSFER_PLACES.get(each["status"], each["status"]), each["razorpay_transfer_id"])))
        for each in order["transfers"]
        if each["type"] == share["type"]
    ]
    if share["payable_paise"]:
        places.append(
            f"{rupees(share['payable_paise'])} payable ({words(share['payable_reason']) or 'not transferred'})"
        )
    if share.get("deducted_paise"):
        places.append(f"{rupees(share['deducted_paise'])} deducted")
    return "; ".join(places) or "not transferred"


def _refunds(order: Json) -> Iterator[tuple[str, ...]]:
    for refund in order["refunds"]:
        facts = words(refund["status"]), refund["razorpay_refund_id"], refund["error_message"]
        yield rupees(refund["amount_paise"]), refund["refund_method"], ", ".join(filter(None, facts))
    for credit in order["wallet_credits"]:
        yield (
            rupees(credit["amount_paise"]),
            f"{credit['wallet']} wallet",
            "credited" if credit["credited_at"] else "pending",
        )


def _additions(order: Json) -> Iterator[tuple[str, ...]]:
    """An order that came to rest before these existed keeps a snapshot without them."""
    if charge_paise := order.get("cancellation_charge_paise"):
        yield rupees(charge_paise), "cancellation charge", "kept out of the refund"
    for part in order.get("partial_refunds", ()):
        yield rupees(part["amount_paise"]), "partial refund", f"borne by {bearers(part)}: {part['reason']}"
    for tip in order.get("tips", ()):
        yield rupees(tip["amount_paise"]), "tip", "paid" if tip["paid"] else "not paid"
    for paid in order.get("compensations", ()):
        yield rupees(paid["amount_paise"]), "compensation", f"to {paid['payee']}: {paid['reason']}"
    for dispute in order.get("disputes", ()):
        yield rupees(dispute["amount_paise"]), "dispute", f"{words(dispute['status'])}, {dispute['id']}"


def _timeline_row(line: Json) -> tuple[str, str]:
    notes = [line["reference"], f"{line['times']} times" if line["times"] > 1 else None]
    note = ", ".join(note for note in notes if note and note not in line["sentence"])
    sentence = f"{'ALERT: ' if line['alert'] else ''}{line['sentence']}{f' ({note})' if note else ''}"
    return when(line["at"], seconds=True), sentence


def attention_items(items: list[Json]) -> Iterator[str]:
    for item in items:
        about = item["order_id"] or item["payee"] or item["event_id"]
        age = duration(item["age_s"])
        yield f"{item['id']}: {item['title']}{f', {about}' if about else ''} ({age}, {item['owner']})"
        yield from (f"    {text}" for text in (item["message"], f"→ {item['next_step']}") if text)


def order_list(orders: list[Json]) -> Iterator[str]:
    rows = (
        (
            o["id"],
            o["customer_id"],
            rupees(o["total_paise"]),
            o["order_status"],
            o["payment_status"],
            when(o["placed_at"]),
        )
        for o in orders
    )
    return table(("Order", "Customer", "Total", "Status", "Payment", "Placed"), rows)


def payee_list(payees: list[Json]) -> Iterator[str]:
    rows = ((p["key"], p["name"], p["status"], p["razorpay_account_id"], p["last_error"]) for p in payees)
    return table(("Payee", "Name", "Status", "Account", "Problem"), rows)


def lane_list(lanes: list[Json]) -> Iterator[str]:
    rows = ((lane["lane"], lane["backlog"], duration(lane["oldest_age_s"]), lane["failures"]) for lane in lanes)
    return table(("Lane", "Backlog", "Oldest", "Failures"), rows)
