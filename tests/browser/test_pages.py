"""Every page, on a desktop and a phone, light and dark. It runs before the shift, which empties the queue."""

import re

import pytest
from playwright.sync_api import expect

from browser.conftest import DESKTOP, PHONE

pytestmark = pytest.mark.slow

PAGES = {
    "overview": "",
    "orders": "orders",
    "order-delivered": "orders/demo-1",
    "order-everything": "orders/demo-1?timeline=all",
    "order-refunded": "orders/demo-12",
    "order-failed-refund": "orders/2041",
    "order-on-the-road": "orders/2043",
    "action-by-hand": "orders/2042/actions/refund_by_hand",
    "action-undelivered": "orders/2043/actions/close_undelivered",
    "search": "search?q=204",
    "search-nothing": "search?q=nothing-like-it",
    "attention": "attention",
    "replay": "attention/replay",
    "approvals": "approvals",
    "payees": "payees",
    "payee": "restaurants/r1",
    "payee-refused": "restaurants/r4",
    "correction": "restaurants/r4/correct",
    "erasure": "drivers/d1/erase",
    "order-part-refunded": "orders/demo-refund",
    "order-disputed": "orders/demo-dispute",
    "order-charged": "orders/demo-canceled",
    "amount-refund": "orders/demo-1/amounts/refund_part",
    "amount-compensation": "orders/demo-canceled/amounts/compensate",
    "action-dispute": "orders/demo-dispute/actions/assign_dispute",
    "payee-paid-out": "restaurants/r5",
    "statement": "restaurants/r5/statement",
    "balances": "balances",
    "payouts": "payouts",
    "disputes": "disputes",
    "reconciliations": "reconciliations",
    "settlements": "settlements",
    "reports": "reports",
    "rules": "rules",
    "rule": "rules/edit?kind=tds&restaurant=r5",
    "quote": "rules/quote?food=455&delivery=40&restaurant_id=r5",
    "lanes": "lanes",
    "audit": "audit",
    "confirmation": "settings",
    "fees": "settings/fees",
    "slabs": "settings/fees/edit",
    "razorpay": "settings/razorpay",
    "staff": "staff",
    "member": "staff/support",
    "keys": "keys",
    "account": "account",
    "not-found": "orders/nothing",
}

# Those whose ids the demo makes up: the list, and the start of the link in it.
LINKED = {
    "payout": ("payouts", "run_"),
    "evidence": ("disputes", "Evidence"),
    "reconciliation": ("reconciliations", re.compile(r"Run \d")),
    "settlement": ("settlements", "setl_"),
}

# What is wrong with the page: its width, a control with no name, or text below WCAG's AA contrast.
FAULTS = """() => {
  const faults = document.documentElement.scrollWidth > innerWidth ? ["wider than the screen"] : [];
  for (const control of document.querySelectorAll("input:not([type=hidden]), select"))
    if (!control.labels.length && !control.ariaLabel) faults.push(`no label: ${control.name}`);
  const light = (colour) => {
    const scale = colour.startsWith("color(") ? 1 : 255;
    const [r, g, b] = colour.match(/[\\d.]+/g).map((part) => part / scale)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return /^rgba|\\//.test(colour) ? behind(node.parentElement) : colour;
  };
  for (const node of document.body.querySelectorAll(":not(svg *)")) {
    if (![...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim())) continue;
    const ratio = light(getComputedStyle(node).color) / light(behind(node));
    if (Math.max(ratio, 1 / ratio) < 4.5) faults.push(`faint: ${node.textContent}`);
  }
  return faults;
}"""


@pytest.mark.parametrize(
    ("look", "viewport", "scheme"),
    [("desktop", DESKTOP, "light"), ("dark", DESKTOP, "dark"), ("phone", PHONE, "light")],
)
def test_every_page_fits_is_labelled_and_is_legible(signed_in, screenshots, look, viewport, scheme):
    def examine(page, name):
        page.screenshot(path=screenshots / f"{name}-{look}.png", full_page=True)
        return page.evaluate(FAULTS)

    faults = {"sign-in": examine(signed_in(None, viewport=viewport, color_scheme=scheme), "sign-in")}
    page = signed_in("admin", viewport=viewport, color_scheme=scheme)
    for name, address in PAGES.items():
        assert page.goto(f"/console/{address}").status == (404 if name == "not-found" else 200), name
        assert page.url.endswith(address)
        faults[name] = examine(page, name)
    for name, (address, link) in LINKED.items():
        page.goto(f"/console/{address}")
        assert page.goto(page.get_by_role("link", name=link).first.get_attribute("href")).status == 200, name
        faults[name] = examine(page, name)

    assert {name: found for name, found in faults.items() if found} == {}


def test_the_examination_notices_faults(signed_in):
    page = signed_in(None)
    page.evaluate("""() => {
        document.querySelector("h1").style.color = "#bbb";
        document.querySelector("label").remove();
        document.body.style.width = "3000px";
    }""")

    assert page.evaluate(FAULTS) == ["wider than the screen", "no label: login", "faint: Sign in"]


def test_the_keyboard_reaches_the_content_first(signed_in):
    page = signed_in("viewer")

    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    page.keyboard.press("Enter")

    expect(page.get_by_role("main")).to_be_focused()
