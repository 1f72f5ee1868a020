"""The journal as plain text for Beancount.

The closing balances are asserted at the top. So loading the file checks every line against the books' running totals,
and one that was cut short does not load.
"""

import re
from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from functools import lru_cache

from splitroute_api.reports.books import BALANCES, COSTS, INCOME, JOURNAL
from splitroute_api.reports.cells import in_rupees
from splitroute_api.reports.report import Period
from splitroute_api.reports.snapshot import Snapshot
from splitroute_common.rupees import IST

_BROUGHT_FORWARD = "Equity:Brought-Forward"
_ACCOUNTS = {
    "Assets": ("gateway_balance", "bank", "transfers_held", "cash_collected", "disputes_open", "refunds_in_transit"),
    "Liabilities": (
        *("customer_funds", "payables", "payouts_in_transit", "promotional_wallet", "cash_wallet", "manual_refunds"),
        *("tax_to_remit", "gst_on_delivery", "gst_on_fees", "gst_on_commission", "tds_payable"),
    ),
    "Income": INCOME,
    "Expenses": (*COSTS, "adjustments", "gateway_adjustments"),
}
_ROOTS = {account: root for root, accounts in _ACCOUNTS.items() for account in accounts}
# Beancount counts an account's children in its balance, so one that has parties takes no postings itself.
_WITH_PARTIES = (
    *("transfers_held", "cash_collected", "payables", "payouts_in_transit"),
    *("commission", "gst_on_commission", "tds_payable"),
)
_NOT_IN_A_NAME = re.compile(rb"[^A-Za-z0-9]")
_ESCAPES = {ord("\\"): "\\\\", ord('"'): '\\"'} | dict.fromkeys(range(32), " ")


async def beancount_file(snapshot: Snapshot, period: Period) -> AsyncIterator[bytes]:
    first, after = period.first, period.last + timedelta(days=1)
    heading = (
        f'option "title" "splitroute, {first} to {period.last}"\noption "operating_currency" "INR"\n\n'
        f"{first} open {_BROUGHT_FORWARD} INR\n"
    )
    async for rows in snapshot.rows(BALANCES, period):
        lines, heading = [heading], ""
        for account, party, opening, _, _, closing in rows:
            name = account_name(account, party)
            lines.append(f"\n{first} open {name} INR\n  account: {_quoted(account)}\n  party: {_quoted(party)}\n")
            lines.append(f"{after} balance {name} {in_rupees(closing)} ~ 0.00 INR\n")
            if opening:
                lines.append(f'{first} * "Brought forward"\n  {name} {in_rupees(opening)} INR\n  {_BROUGHT_FORWARD}\n')
        yield "".join(lines).encode()
    yield heading.encode()

    last_key, last_sequence = "", 0
    async for rows in snapshot.rows(JOURNAL, period):
        lines = []
        for day, at, key, sequence, event, reference, account, party, debit, credit in rows:
            if sequence != last_sequence or key != last_key:
                last_key, last_sequence = key, sequence
                lines.append(f"\n{day} * {_quoted(key)} {_quoted(event or '')}\n{_about(at, sequence, reference)}")
            lines.append(_posting(account, party, (debit or 0) - (credit or 0)))
        yield "".join(lines).encode()


@lru_cache(8192)
def account_name(account: str, party: str) -> str:
    """No two parties get one name: whatever is not a letter or digit becomes a hyphen and its code."""
    name = f"{_ROOTS.get(account, 'Equity')}:{account.title().replace('_', '-')}"
    if not party:
        return f"{name}:None" if account in _WITH_PARTIES else name
    kind, _, payee_id = party.partition("/")
    group, own = (kind.title(), payee_id) if kind in ("restaurants", "drivers") else ("Others", party)
    return f"{name}:{group}:Id-{_NOT_IN_A_NAME.sub(lambda found: b'-%02X' % found[0][0], own.encode()).decode()}"


def _posting(account: str, party: str, paise: int) -> str:
    return f"  {account_name(account, party)} {in_rupees(paise)} INR\n"


def _about(at: datetime, sequence: int, reference: str | None) -> str:
    lines = f'  at: "{at.astimezone(IST).isoformat(timespec="milliseconds")}"\n  sequence: {sequence}\n'
    return f"{lines}  reference: {_quoted(reference)}\n" if reference else lines


@lru_cache(1024)
def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
