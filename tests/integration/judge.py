"""Says whether money ended up right, from the gateway's records and what the platform asked for.

It imports nothing from splitroute and does its own arithmetic, so the engine cannot share a mistake with it.
"""

from collections import defaultdict
from typing import NamedTuple

_SMALLEST_TRANSFER_PAISE = 100


class Due(NamedTuple):
    online_paise: int
    restaurant_transfer_paise: int
    driver_transfer_paise: int
    payable_paise: int


def due(amounts):
    paise = defaultdict(int, amounts)
    restaurant = paise["food"] + paise["packaging"] - paise["discount"]
    driver = paise["delivery"] + paise["tip"]
    platform = paise["handling_fee"] + paise["additional_charge"] + paise["tax"]
    online = restaurant + driver + platform - paise["wallet"]
    fundable = min(restaurant, online - driver - platform), min(driver, online)
    transfers = [amount if amount >= _SMALLEST_TRANSFER_PAISE else 0 for amount in fundable]
    return Due(online, *transfers, restaurant + driver - sum(transfers))


def wrong_orders(stories, accounts, records):
    """What is wrong, by order id. `accounts` gives each payee's Razorpay account by its key."""
    payments = _grouped((p for p in records["payments"] if p["captured"]), "order_id")
    transfers = _grouped(records["transfers"], "source")
    refunds = _grouped(records["refunds"], "payment_id")
    wrong = {}
    for story in stories:
        paid = payments.pop(story.razorpay_order_id, [])
        sources = [story.razorpay_order_id, *(payment["id"] for payment in paid)]
        its_transfers = [transfer for source in sources for transfer in transfers.pop(source, [])]
        its_refunds = [refund for source in sources for refund in refunds.pop(source, [])]
        faults = [*_payment_faults(story, paid, its_refunds), *_transfer_faults(story, accounts, its_transfers)]
        if faults:
            wrong[story.id] = faults
    # A Razorpay order whose reply was lost is never paid, so its transfer never moves anything.
    moved = [transfer for group in transfers.values() for transfer in group if transfer["processed_at"]]
    for stray in (*moved, *(entity for left in (payments, refunds) for group in left.values() for entity in group)):
        wrong[stray["id"]] = ["belongs to no order"]
    return wrong


def wrong_books(stories, balances, records):
    """Each account whose balance is not what it should be once every order has ended."""
    payments = sum(payment["fee"] for payment in records["payments"] if payment["captured"])
    delivered = [story for story in stories if not story.rejected]
    expected = {
        "gateway_balance": records["balance"] - records["opening_balance"],
        "gateway_fees": payments + sum(t["fees"] for t in records["transfers"] if t["processed_at"]),
        "payables": -sum(due(story.amounts).payable_paise for story in delivered),
        "promotional_wallet": sum(story.amounts.get("wallet", 0) for story in delivered),
        "customer_funds": 0,
        "transfers_held": 0,
        "refunds_in_transit": 0,
    }
    return {
        account: f"is {balances.get(account, 0)}, not {paise}"
        for account, paise in expected.items()
        if balances.get(account, 0) != paise
    }


def _payment_faults(story, payments, refunds):
    online = due(story.amounts).online_paise
    if (captured := [payment["amount"] for payment in payments]) != [online]:
        yield f"captured {captured}, not {online}"
    expected = [(online, "processed")] if story.rejected else []
    if (refunded := [(refund["amount"], refund["status"]) for refund in refunds]) != expected:
        yield f"refunded {refunded}, not {expected}"


def _transfer_faults(story, accounts, transfers):
    owed = {}
    if not story.rejected:
        amounts = due(story.amounts)
        owed[accounts[f"restaurants/{story.restaurant}"]] = amounts.restaurant_transfer_paise, "picked-up"
        owed[accounts[f"drivers/{story.drivers[-1]}"]] = amounts.driver_transfer_paise, "delivered"
    standing = [t for t in transfers if t["status"] != "failed" and t["amount"] > t["amount_reversed"]]
    found = sorted((t["recipient"], t["amount"] - t["amount_reversed"]) for t in standing)
    if found != (expected := sorted((account, paise) for account, (paise, _) in owed.items() if paise)):
        yield f"transferred {found}, not {expected}"
    for transfer in standing:
        if transfer["on_hold"] or transfer["released_at"] is None:
            yield f"{transfer['id']} is still on hold"
    for transfer in transfers:
        _, milestone = owed.get(transfer["recipient"], (0, None))
        released_at, earned_at = transfer["released_at"], story.sent_at.get(milestone)
        if released_at is not None and (earned_at is None or released_at < earned_at):
            yield f"{transfer['id']} was released before it was earned"


def _grouped(entities, field):
    groups = defaultdict(list)
    for entity in entities:
        groups[entity[field]].append(entity)
    return groups
