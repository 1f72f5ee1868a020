"""Downloads the reports as an accountant would, and adds each up against the trial balance."""

from collections import Counter
from typing import NamedTuple

from splitroute_api.reports.books import COSTS, INCOME
from splitroute_cli.demo.platform import Platform
from splitroute_cli.demo.team import Scene, expect
from splitroute_common.rupees import rupees
from splitroute_common.typed_rupees import paise_of

_ACCOUNTS_OF_TAXES = {
    "gst_on_food": "tax_to_remit",
    "gst_on_delivery": "gst_on_delivery",
    "gst_on_fees": "gst_on_fees",
    "gst_on_commission": "gst_on_commission",
    "tds": "tds_payable",
}

# A row's label, and its amounts in paise.
Figures = dict[str, tuple[int, ...]]


class Exports(NamedTuple):
    """`books` has each account's balance, of which a debit is positive."""

    clerk: Platform
    books: Counter[str]

    async def taxes(self) -> Figures:
        """What each was reckoned on, and its amount. The report has a row for each month."""
        bases, amounts = Counter[str](), Counter[str]()
        async for row in self.clerk.csv_rows("reports/tax-summary"):
            bases[row["tax"]] += _paise(row, "reckoned_on")
            amounts[row["tax"]] += _paise(row, "amount")
        booked = Counter({tax: -self.books[account] for tax, account in _ACCOUNTS_OF_TAXES.items()})
        expect("The tax summary, in paise", amounts, booked)
        return {tax: (bases[tax], paise) for tax, paise in amounts.items()}

    async def margins(self, shown_ids: list[str], payout_fees_paise: int) -> Figures:
        """The income, costs and margin of some orders, and of all. A payout's fee is a cost of no order."""
        margins = {
            row["order_id"]: (_paise(row, *INCOME), _paise(row, *COSTS), _paise(row, "margin"))
            async for row in self.clerk.csv_rows("reports/margins")
        }
        totals = tuple(map(sum, zip(*margins.values(), strict=True)))
        income, costs = self._credited(*INCOME), self._credited(*COSTS) + payout_fees_paise
        expect("The orders' income, costs and margin, in paise", totals, (income, costs, income + costs))
        return {order_id: margins[order_id] for order_id in shown_ids} | {f"All {len(margins):,} orders": totals}

    async def tds(self) -> Scene:
        count, paise = await self._added_up("tds", "tds", "tds_payable")
        return "TDS by PAN", f"{rupees(paise)} to deposit, under {count} PAN"

    async def invoices(self) -> Scene:
        _, commission = await self._added_up("commission-invoices", "total", "commission", "gst_on_commission")
        count, fees = await self._added_up("fee-invoices", "total", "platform_fees", "gst_on_fees")
        return (
            "Invoice lines",
            f"With GST, {rupees(commission)} of commission, and {rupees(fees)} of fees on {count:,} orders",
        )

    async def journal(self) -> Scene:
        count, debits_paise, balances = 0, 0, Counter[str]()
        async for row in self.clerk.csv_rows("reports/journal"):
            count, debits_paise = count + 1, debits_paise + _paise(row, "debit")
            balances[row["account"]] += _paise(row, "debit") - _paise(row, "credit")
        expect("The journal's balances, in paise", balances, self.books)
        size = f"{count:,} postings as CSV, with {rupees(debits_paise)} of debits"
        return "Journal export", f"{size}. Added up, they give the trial balance of each account"

    async def _added_up(self, report: str, column: str, *accounts: str) -> tuple[int, int]:
        """The number of rows, and the column's sum."""
        amounts = [_paise(row, column) async for row in self.clerk.csv_rows(f"reports/{report}")]
        expect(f"The sum of the {report} report, in paise", sum(amounts), self._credited(*accounts))
        return len(amounts), sum(amounts)

    def _credited(self, *accounts: str) -> int:
        return -sum(self.books[account] for account in accounts)


def _paise(row: dict[str, str], *columns: str) -> int:
    return sum(paise_of(row[f"{column}_inr"] or "0") for column in columns)
