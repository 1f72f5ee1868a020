"""What the console says of orders that the real rules have decided."""

import pytest
from aiohttp.test_utils import make_mocked_request

from rules.marketplace import REFUND, TRANSFER
from splitroute_console.app import make_site
from splitroute_console.settings import ConsoleSettings
from splitroute_console.shown.answer import answer_for
from splitroute_console.shown.split import flows_of, ribbons_of
from splitroute_console.web.visit import Visit

DELIVERED = "pay accept assign pick_up deliver"


def said(order):
    flows = flows_of(order.view, {})
    if order.view["paid_at"]:
        assert sum(flow.paise for flow in flows) == order.view["total_paise"]
    return answer_for(order.view, flows)


@pytest.mark.parametrize(
    ("steps", "terms", "sentence"),
    [
        ("", {}, "The customer has not paid the ₹550.00 yet, so no money has moved."),
        ("cancel", {}, "The order was canceled, and nothing was paid."),
        ("pay", {}, "₹455.00 is on hold for the restaurant and ₹50.00 is set aside for the driver."),
        (
            "pay accept assign pick_up",
            {},
            "₹455.00 was released to the restaurant and ₹50.00 is on hold for the driver.",
        ),
        (DELIVERED, {}, "₹50.00 was released to the driver and ₹45.00 stays with the platform."),
        ("pay reject", {}, "The order was canceled: ₹550.00 was refunded to the customer."),
        ("debit_wallet pay reject", {"wallet": 5000}, "₹500.00 was refunded to the customer and ₹50.00"),
        ("accept", {"payment_method": "cash_on_delivery"}, "the customer owes ₹550.00 in cash on delivery."),
        ("accept assign pick_up deliver", {"payment_method": "cash_on_delivery"}, "added to the restaurant's balance"),
    ],
)
def test_the_answer_follows_the_order(marketplace, steps, terms, sentence):
    assert sentence in said(marketplace.play(steps, **terms)).sentence


def test_a_failed_refund_is_owed_until_it_is_repaid(marketplace):
    marketplace.fail(REFUND, "refuse")
    order = marketplace.play("pay reject")
    assert said(order) == (
        "bad",
        "The order was canceled: ₹550.00 is still owed to the customer, because the refund failed.",
    )

    order.mark_refunded()

    assert said(order) == ("good", "The order was canceled: ₹550.00 was repaid by hand.")


def test_a_share_whose_transfer_failed_is_not_called_released(marketplace):
    marketplace.fail(TRANSFER, "refuse", rate=1)

    assert "₹50.00 was added to the driver's balance" in said(marketplace.play(DELIVERED)).sentence


def test_what_a_lost_dispute_took_does_not_stay_with_the_platform(marketplace):
    order = marketplace.play(f"{DELIVERED} dispute")
    order.dispute_becomes("lost")

    assert "₹550.00 went back to the customer in a dispute" in said(order).sentence
    assert flows_of(order.view, {})[-1].paise == -50_500


def test_an_undelivered_order_shows_what_it_cost_the_platform(marketplace):
    order = marketplace.play("pay accept assign pick_up")
    order.close(refund_customer=True, pay_driver=True)

    assert said(order).sentence.startswith("The order never arrived: ₹550.00 was refunded to the customer, ₹455.00")
    assert flows_of(order.view, {})[-1].paise == -50_500


def test_what_came_after_the_split_is_shown(marketplace):
    order = marketplace.play(DELIVERED)
    order.refund(10_000, "restaurant")
    order.compensate("driver", 2000)
    order.tip(1500, wallet="cash")
    order.dispute(5000)
    flows = flows_of(order.view, {})
    assert "₹100.00 was refunded to the customer" in said(order).sentence
    assert [(flow.party, flow.paise) for flow in flows] == [
        ("customer", 10_000),
        ("restaurant", 35_500),
        ("driver", 5000),
        ("platform", 4500),
    ]

    site = make_site(settings := ConsoleSettings(), None)
    page = {"order": order.view, "flows": flows, "ribbons": ribbons_of(flows), "answer": said(order), "names": {}}
    page |= dict.fromkeys(("actions", "approvals", "attention", "timeline", "timeline_is_cut", "postings"), ())
    visit = Visit(make_mocked_request("GET", "/console/orders/o1"), settings, None, site.templates)
    html = visit.page("orders/order.html", actions_are_known=True, **page).text

    for shown in ("Partial refunds", "Compensation", "₹20.00", "Later tips", "₹15.00", "Disputes", order.dispute_id):
        assert shown in html
