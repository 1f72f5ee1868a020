"""Sets our books beside the gateway's own records."""

from collections import Counter
from typing import NamedTuple

from splitroute_cli.demo.balances import BANKED_DIRECTLY_PAISE
from splitroute_cli.demo.platform import Json


class Comparison(NamedTuple):
    what: str
    ours_paise: int
    gateway_paise: int


def balances_of(trial_balance: Json) -> Counter[str]:
    return Counter({line["account"]: line["balance_paise"] for line in trial_balance["accounts"]})


def payout_fees_paise(records: Json) -> int:
    return sum(each["fees"] for each in records["transfers"] if each["source"] == records["merchant_id"])


def compare(trial_balance: Json, orders: list[Json], payee_accounts: dict[str, str], records: Json) -> list[Comparison]:
    """`payee_accounts` gives each payee's Razorpay account by its key."""
    books = balances_of(trial_balance)
    payments = [payment for payment in records["payments"] if payment["captured"]]
    transfers = [transfer for transfer in records["transfers"] if transfer["processed_at"]]
    tips = [tip for order in orders for tip in order["tips"] if tip["paid"] and not tip["wallet"]]
    comparisons = [
        Comparison("Our Razorpay balance", books["gateway_balance"], records["balance"] - records["opening_balance"]),
        Comparison(
            "Settled to our bank",
            books["bank"] - BANKED_DIRECTLY_PAISE,
            sum(each["amount"] for each in records["settlements"]),
        ),
        Comparison(
            "Captured",
            sum(order["captured_amount_paise"] or 0 for order in orders) + sum(tip["amount_paise"] for tip in tips),
            sum(payment["amount"] for payment in payments),
        ),
        Comparison(
            "Refunded",
            sum(refund["amount_paise"] for order in orders for refund in order["refunds"]),
            sum(refund["amount"] for refund in records["refunds"] if refund["status"] == "processed"),
        ),
        Comparison(
            "Lost to disputes",
            sum(dispute["deducted_paise"] for order in orders for dispute in order["disputes"]),
            sum(dispute["amount_deducted"] for dispute in records["disputes"]),
        ),
        Comparison(
            "Razorpay's fees",
            books["gateway_fees"],
            sum(payment["fee"] for payment in payments) + sum(transfer["fees"] for transfer in transfers),
        ),
        Comparison(
            "Still on hold",
            books["transfers_held"],
            sum(t["amount"] - t["amount_reversed"] for t in transfers if t["on_hold"]),
        ),
    ]
    shares = [share for order in orders for share in order["shares"]]
    for payee, account_id in payee_accounts.items():
        paid = sum(share["transfer_paise"] for share in shares if share["payee"] == payee)
        comparisons.append(Comparison(f"Released to {payee}", paid, _received(records, account_id)))
    return comparisons


def compare_statements(statements: dict[str, list[Json]], accounts: dict[str, str], records: Json) -> list[Comparison]:
    """For payees that have had money taken back or paid out, which their shares do not show."""
    comparisons = []
    for payee, rows in statements.items():
        paid = sum((row["released_paise"] or 0) + (row["paid_out_paise"] or 0) for row in rows)
        comparisons.append(Comparison(f"Statement of {payee}", paid, _received(records, accounts[payee])))
    return comparisons


def _received(records: Json, account_id: str) -> int:
    """What is in a linked account, and what has gone on to its bank."""
    held = (account["balance"] for account in records["accounts"] if account["id"] == account_id)
    settled = (each["amount"] for each in records["recipient_settlements"] if each["recipient"] == account_id)
    return int(sum(held) + sum(settled))
