"""The finance team's forms, on the balances that the demo leaves."""

import csv

import pytest
from playwright.sync_api import expect

from browser.conftest import PHONE
from browser.test_pages import FAULTS
from browser.test_shift import reload_until

pytestmark = pytest.mark.slow


def examine(page, path):
    page.screenshot(path=path, full_page=True)
    assert page.evaluate(FAULTS) == []


def test_support_refunds_a_part_on_a_phone_after_changing_its_mind(signed_in, screenshots):
    page = signed_in("support", viewport=PHONE)
    page.goto("/console/orders/demo-tip")
    page.get_by_role("link", name="Refund a part").click()
    page.get_by_label("Amount").fill("500")
    page.get_by_label("Who bears the cost?").select_option("restaurant")
    page.get_by_label("Reason").fill("The curry leaked")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Change it").click()
    page.get_by_label("Amount").fill("₹50.5")
    page.get_by_role("button", name="Preview").click()

    expect(page.locator(".steps")).to_contain_text("The restaurant will bear ₹50.50")
    examine(page, screenshots / "finance-refund.png")
    page.get_by_role("button", name="Refund a part").click()
    reload_until(page, "main", "The curry leaked")


def test_a_run_is_approved_by_a_second_person_and_paid_by_bank_file(signed_in, screenshots, tmp_path):
    page, second = signed_in("finance"), signed_in("finance2")
    page.get_by_role("link", name="Payouts").click()
    page.get_by_label("Pay by").select_option("bank_file")
    page.get_by_role("button", name="Preview").click()
    reload_until(page, ".titled", "Previewed")
    page.get_by_role("button", name="Ask for approval").click()

    second.get_by_role("link", name="Approvals").click()
    second.get_by_role("link", name="View the lines").click()
    examine(second, screenshots / "finance-approval.png")
    second.get_by_role("button", name="Approve").click()

    reload_until(page, ".titled", "Awaiting the bank")
    examine(page, screenshots / "finance-bank.png")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download CSV").click()
    lines = list(csv.DictReader(saved.value.path().read_text().splitlines()))
    rows = [f"{line['Reference']},Success,N123456{n}" for n, line in enumerate(lines)]
    (answer := tmp_path / "answer.csv").write_text(
        "\n".join(["Customer Ref No,Status,UTR", *rows, "R1,Success,N7654321"])
    )
    page.get_by_label("CSV or XLSX file").set_input_files(answer)
    page.get_by_role("button", name="Check the file").click()
    expect(page.get_by_text("Reference is not that of a line of this run")).to_be_visible()
    examine(page, screenshots / "finance-answer.png")
    page.get_by_role("button", name="Record the good rows").click()
    page.get_by_role("link", name="Payout run_").click()
    reload_until(page, ".titled", "Finished")
