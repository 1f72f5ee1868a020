"""The demo's checks of the reports can fail."""

from collections import Counter
from types import SimpleNamespace

import pytest

from splitroute_api.reports.books import COSTS, INCOME
from splitroute_cli.demo.exports import Exports
from splitroute_cli.demo.platform import DemoFailed

BOOKS = {"commission": -1000, "gst_on_commission": -180, "tds_payable": -10, "gateway_fees": 250, "bank": 940}
NO_MARGIN = {f"{name}_inr": "0.00" for name in (*INCOME, *COSTS)}
MARGIN = {"order_id": "1", "commission_inr": "10.00", "gateway_fees_inr": "-2.00", "margin_inr": "8.00"}
REPORTS = {
    "tax-summary": [
        {"tax": "gst_on_commission", "reckoned_on_inr": "6.00", "amount_inr": "1.08"},
        {"tax": "tds", "reckoned_on_inr": "100.00", "amount_inr": "0.10"},
        {"tax": "gst_on_commission", "reckoned_on_inr": "4.00", "amount_inr": "0.72"},
    ],
    "margins": [NO_MARGIN | MARGIN],
    "tds": [{"tds_inr": "0.10"}],
    "commission-invoices": [{"total_inr": "11.80"}],
    "fee-invoices": [],
    "journal": [
        {"account": account, "debit_inr": "", "credit_inr": "", side: f"{abs(paise) / 100:.2f}"}
        for account, paise in BOOKS.items()
        for side in ["debit_inr" if paise > 0 else "credit_inr"]
    ],
}


async def csv_rows(path):
    for row in REPORTS[path.removeprefix("reports/")]:
        yield row


@pytest.mark.parametrize(
    ("report", "arguments", "account", "shown"),
    [
        ("taxes", (), "tax_to_remit", "'gst_on_commission': (1000, 180)"),
        ("margins", (["1"], 50), "gateway_fees", "'1': (1000, -200, 800)"),
        ("tds", (), "tds_payable", "₹0.10"),
        ("invoices", (), "commission", "₹11.80"),
        ("invoices", (), "gst_on_fees", "₹11.80"),
        ("journal", (), "bank", "5 postings as CSV, with ₹11.90"),
    ],
)
async def test_a_report_that_is_a_paisa_from_the_books_fails_the_demo(report, arguments, account, shown):
    exports = Exports(SimpleNamespace(csv_rows=csv_rows), Counter(BOOKS))
    assert shown in str(await getattr(exports, report)(*arguments))

    exports.books[account] += 1

    with pytest.raises(DemoFailed):
        await getattr(exports, report)(*arguments)
