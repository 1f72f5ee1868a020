"""A support shift, on the work that the demo leaves."""

import httpx
import pytest
from playwright.sync_api import expect

from splitroute_cli.demo.run import API_KEY

pytestmark = pytest.mark.slow


@pytest.fixture
def platform(site):
    with httpx.Client(base_url=site, headers={"Authorization": f"Bearer {API_KEY}"}, trust_env=False) as client:
        yield client


def reload_until(page, selector, text):
    for _ in range(100):
        if text in page.locator(selector).first.inner_text():
            return
        page.wait_for_timeout(300)
        page.reload()
    expect(page.locator(selector).first).to_contain_text(text)


def refunded_at_gateway(platform, order_id):
    payment_id = platform.get(f"/api/v1/orders/{order_id}").json()["data"]["razorpay_payment_id"]
    refunds = platform.get("/simulator/records").json()["refunds"]
    return [refund["amount"] for refund in refunds if refund["payment_id"] == payment_id]


def test_support_finds_a_failed_refund_by_a_pasted_id_and_retries_it(signed_in, platform):
    payment_id = platform.get("/api/v1/orders/2041").json()["data"]["razorpay_payment_id"]
    page = signed_in("support")

    page.keyboard.press("/")
    page.keyboard.type(f"  {payment_id[:-3]} \n")
    expect(page.locator(".answer")).to_contain_text("₹735.00 is still owed to the customer, because the refund failed")
    page.get_by_role("link", name="Retry the refund").click()
    expect(page.locator(".steps")).to_contain_text("₹735.00")
    assert refunded_at_gateway(platform, "2041") == []
    page.get_by_role("button", name="Retry the refund").click()

    reload_until(page, ".answer", "₹735.00 was refunded to the customer")
    assert refunded_at_gateway(platform, "2041") == [73_500]
    expect(page.get_by_role("link", name="Retry the refund")).to_have_count(0)


def test_a_refund_is_closed_by_hand_with_a_second_person_and_no_javascript(signed_in, platform, screenshots):
    page, second = (signed_in(name, java_script_enabled=False) for name in ("finance", "finance2"))

    page.get_by_role("link", name="Needs attention").click()
    page.get_by_role("link", name="Order 2042").click()
    page.get_by_role("link", name="Close the refund by hand").click()
    page.get_by_label("Reference of the repayment").fill("UTR 4417 <b>by NEFT</b>")
    page.get_by_label("Amount repaid").fill("₹1,250.5")
    page.get_by_role("button", name="Ask for approval").click()
    page.get_by_role("link", name="Asked by finance").click()
    expect(page.get_by_role("button", name="Withdraw")).to_be_visible()
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)

    second.get_by_role("link", name="Approvals").click()
    expect(second.get_by_text("₹1,250.50 as repaid by hand for order 2042: UTR 4417 <b>by NEFT</b>")).to_be_visible()
    second.screenshot(path=screenshots / "shift-approval.png")
    second.get_by_role("button", name="Approve").click()
    expect(second.get_by_text("Approved, and done")).to_be_visible()

    page.goto("/console/orders/2042")
    reload_until(page, ".answer", "₹1,250.50 was repaid by hand")
    assert refunded_at_gateway(platform, "2042") == []


def test_support_retries_a_refused_account_in_place_and_then_corrects_it(signed_in, platform):
    page = signed_in("support")
    page.get_by_role("link", name="Payees").click()
    row = page.get_by_role("row", name="Example Thali Kitchen")
    expect(row).to_contain_text("Action Required")
    page.evaluate("window.notReloaded = true")

    row.get_by_role("button", name="Retry").click()
    expect(page.get_by_text("Onboarding is queued again")).to_be_visible()
    assert page.evaluate("window.notReloaded")

    row.get_by_role("link").click()
    page.get_by_role("link", name="Correct the details").click()
    page.get_by_label("PAN", exact=True).fill("bbbpb 1111 b")
    page.get_by_role("button", name="Save").click()

    reload_until(page, ".titled", "Active")
    assert platform.get("/api/v1/restaurants/r4").json()["data"]["account"]["status"] == "active"


def test_finance_changes_a_slab_after_a_gap_is_pointed_out(signed_in, platform, screenshots):
    page = signed_in("finance")
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="Handling fees").click()
    page.get_by_label("Another zone").fill("South Delhi")
    page.get_by_role("button", name="Give it slabs").click()
    typed = {"1, From": "0", "1, Up to": "1,000", "1, Flat fee": "9.5", "3, From": "1200", "3, Percent": "2.5%"}
    for cell, value in typed.items():
        page.get_by_label(f"Row {cell}").fill(value)

    page.get_by_role("button", name="Save the slabs").click()
    expect(page.get_by_role("alert")).to_contain_text("Row 3: “From” leaves a gap after row 1")
    expect(page.get_by_label("Row 3, From")).to_be_focused()
    assert {cell: page.get_by_label(f"Row {cell}").input_value() for cell in typed} == typed
    page.screenshot(path=screenshots / "shift-slabs-refused.png")
    page.get_by_label("Row 3, From").fill("1000")
    page.get_by_role("button", name="Save the slabs").click()
    expect(page.get_by_role("region", name="Slabs of southdelhi")).to_contain_text("2.5%")
    page.screenshot(path=screenshots / "shift-slabs-saved.png")

    order = {"customer_id": "c1", "restaurant_id": "r1", "payment_method": "online", "zone": "south delhi"}
    for food, fee in ((99_999, 950), (200_000, 5000)):
        placed = platform.put(f"/api/v1/orders/slab-{food}", json=order | {"amounts": {"food": food}})
        assert placed.json()["data"]["amounts"]["handling_fee"] == fee


def test_the_shift_leaves_support_nothing_to_do_and_a_trail(signed_in, screenshots):
    page = signed_in("finance")

    page.get_by_role("link", name="Needs attention").click()
    # A scheduled health check may have left operations an item about the failed refunds.
    page.get_by_label("Team", exact=True).select_option("support")
    page.get_by_role("button", name="Filter").click()
    reload_until(page, "main", "Nothing matches these filters")
    page.get_by_role("link", name="Audit trail").click()

    for action in ("refund.retry", "payee.correct", "setting.change"):
        expect(page.get_by_role("row", name=action)).to_contain_text("Done")
    page.screenshot(path=screenshots / "shift-audit.png", full_page=True)
