"""The accounts that more than one kind of key posts to."""

from collections.abc import Iterable

from splitroute_schemas.events import Posting

Account = tuple[str, str]  # name, party
Entry = tuple[Account, Account, int]  # debit, credit, paise

GATEWAY_BALANCE = "gateway_balance", ""
GATEWAY_FEES = "gateway_fees", ""
BANK = "bank", ""
PAYABLES = "payables"
CASH_COLLECTED = "cash_collected"
TDS_PAYABLE = "tds_payable"


def add_up(entries: Iterable[Entry]) -> dict[Account, int]:
    totals: dict[Account, int] = {}
    for debit, credit, paise in entries:
        if paise:
            totals[debit] = totals.get(debit, 0) + paise
            totals[credit] = totals.get(credit, 0) - paise
    return totals


def lines(totals: dict[Account, int]) -> list[Posting]:
    return [
        Posting(account=account, party=party, amount_paise=paise)
        for (account, party), paise in sorted(totals.items())
        if paise
    ]
