"""Sets our books beside the gateway's own records."""

from typing import NamedTuple

from splitroute_cli.demo.platform import Json


class Comparison(NamedTuple):
    what: str
    ours_paise: int
    gateway_paise: int


def compare(trial_balance: Json, orders: list[Json], payee_accounts: dict[str, str], records: Json) -> list[Comparison]:
    """`payee_accounts` gives each payee's Razorpay account by its key."""
    books = {line["account"]: line["balance_paise"] for line in trial_balance["accounts"]}
    payments = [payment for payment in records["payments"] if payment["captured"]]
    transfers = [transfer for transfer in records["transfers"] if transfer["processed_at"]]
    balances = {account["id"]: account["balance"] for account in records["accounts"]}
    comparisons = [
        Comparison("Our Razorpay balance", books["gateway_balance"], records["balance"] - records["opening_balance"]),
        Comparison(
            "Captured",
            sum(order["captured_amount_paise"] for order in orders),
            sum(payment["amount"] for payment in payments),
        ),
        Comparison(
            "Refunded",
            sum(refund["amount_paise"] for order in orders for refund in order["refunds"]),
            sum(refund["amount"] for refund in records["refunds"] if refund["status"] == "processed"),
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
        comparisons.append(Comparison(f"Released to {payee}", paid, balances[account_id]))
    return comparisons
