"""Who gets what of an order."""

import pytest

from rules.marketplace import DRIVER, RESTAURANT, refused
from splitroute_engine.order import split
from splitroute_engine.turn import BrokenInvariant


def test_the_reference_order_ends_in_these_books(marketplace):
    """Razorpay's fees are 1,298 on the payment, 134 on the restaurant's transfer and 15 on the driver's."""
    order = marketplace.play("pay accept assign pick_up deliver")

    assert order.transfers() == [(RESTAURANT, 45_500, "released"), (DRIVER, 5000, "released")]
    assert order.books() == {
        "gateway_balance": 3053,
        "gateway_fees": 1447,
        "platform_fees": -2000,
        "tax_to_remit": -2500,
    }
    assert order.alerts() == []


@pytest.mark.parametrize(
    ("changes", "total", "restaurant", "driver", "platform"),
    [
        pytest.param({}, 55_000, 45_500, 5000, 4500, id="the reference order"),
        pytest.param({"discount": 3000}, 52_000, 42_500, 5000, 4500, id="the restaurant funds a discount"),
        pytest.param({"discount": 3000, "platform_discount": 3000}, 52_000, 45_500, 5000, 1500, id="the platform does"),
        pytest.param({"discount": 3000, "platform_discount": 1000}, 52_000, 43_500, 5000, 3500, id="they share it"),
        pytest.param({"discount": 9000, "platform_discount": 9000}, 46_000, 45_500, 5000, -4500, id="at a loss"),
        pytest.param({"platform_remits_tax": False}, 55_000, 48_000, 5000, 2000, id="the restaurant remits the tax"),
        pytest.param({"tax": 1}, 52_501, 45_500, 5000, 2001, id="the tax is taken as given"),
        pytest.param({"driver_pay": 6000}, 55_000, 45_500, 7000, 2500, id="the driver earns more than is charged"),
        pytest.param({"fulfilment": "own_riders"}, 55_000, 50_500, 0, 4500, id="the restaurant's own riders"),
        pytest.param({"fulfilment": "takeaway", "delivery": 0, "tip": 0}, 50_000, 45_500, 0, 4500, id="takeaway"),
    ],
)
def test_the_three_shares_add_up_to_the_total(marketplace, changes, total, restaurant, driver, platform):
    view = marketplace.place(**changes).view
    shares = {share["type"]: share["amount_paise"] for share in view["shares"]}

    assert (view["total_paise"], view["platform_share_paise"]) == (total, platform)
    assert (shares["restaurant"], shares.get("delivery", 0)) == (restaurant, driver)


@pytest.mark.parametrize("source", ["order", "payment"])
@pytest.mark.parametrize(
    ("wallet", "online", "to_restaurant", "restaurant_owed", "to_driver", "driver_owed", "left"),
    [
        (0,      55_000, 45_500, 0,      5000, 0,    4500),
        (10_000, 45_000, 35_500, 10_000, 5000, 0,    4500),
        (45_450, 9550,   0,      45_500, 5000, 0,    4550),
        (48_000, 7000,   0,      45_500, 5000, 0,    2000),
        (52_000, 3000,   0,      45_500, 3000, 2000, 0),
        (55_000, 0,      0,      45_500, 0,    5000, 0),
    ],
)  # fmt: skip
def test_the_online_part_funds_the_restaurant_last_and_the_rest_is_owed(
    marketplace, source, wallet, online, to_restaurant, restaurant_owed, to_driver, driver_owed, left
):
    order = marketplace.play("pay" if online else "debit_wallet", wallet=wallet, restaurant_transfer_source=source)
    order.play("accept assign pick_up deliver")
    sent = {payee: paise for payee, paise, state in order.transfers() if state == "released"}
    owed, books = order.owed(), order.books()

    assert sum(payment["amount"] for payment in order.at_gateway("payments")) == online
    assert (sent.get(RESTAURANT, 0), owed.get(RESTAURANT, 0)) == (to_restaurant, restaurant_owed)
    assert (sent.get(DRIVER, 0), owed.get(DRIVER, 0)) == (to_driver, driver_owed)
    assert books.get("gateway_balance", 0) + books.get("gateway_fees", 0) == left
    assert order.status == ("delivered", "paid")


def test_a_payable_is_earned_when_its_transfer_would_have_been_released(marketplace):
    order = marketplace.play("pay accept assign", wallet=52_000)
    assert order.owed() == {}

    assert order.play("pick_up").owed() == {RESTAURANT: 45_500}
    assert order.play("deliver").owed() == {RESTAURANT: 45_500, DRIVER: 2000}


def test_a_refund_voids_the_payables(marketplace):
    order = marketplace.play("pay accept assign cancel", wallet=52_000)

    assert [share["payable_paise"] for share in order.view["shares"]] == [0, 0]
    assert order.owed() == {}


@pytest.mark.parametrize(
    ("share", "transfers", "owed"), [(99, "released", {DRIVER: 99}), (100, "released released", {})]
)
def test_a_share_under_one_rupee_is_owed_and_not_transferred(marketplace, share, transfers, owed):
    order = marketplace.play("pay accept assign deliver", delivery=share, tip=0)

    assert (order.transfer_states(), order.owed(), order.alerts()) == (transfers, owed, [])


@pytest.mark.parametrize(
    ("changes", "code", "field"),
    [
        ({"expected_total_paise": 55_001}, "AMOUNTS_DO_NOT_ADD_UP", "expected_total_paise"),
        ({"wallet": 55_001}, "AMOUNTS_DO_NOT_ADD_UP", "amounts.wallet"),
        ({"discount": 45_501}, "AMOUNTS_DO_NOT_ADD_UP", "amounts.discount"),
        ({"discount": 55_001, "platform_discount": 55_001}, "AMOUNTS_DO_NOT_ADD_UP", "amounts.discount"),
        ({"discount": 100, "platform_discount": 101}, "AMOUNTS_DO_NOT_ADD_UP", "amounts.platform_discount"),
        ({"wallet": 54_901}, "AMOUNT_TOO_SMALL", "amounts.wallet"),
        ({"wallet": 54_999}, "AMOUNT_TOO_SMALL", "amounts.wallet"),
    ],
)
def test_an_order_that_does_not_add_up_is_refused_and_leaves_no_trace(marketplace, changes, code, field):
    order = marketplace.draft(**changes)

    with refused(code) as refusal:
        order.change()
    assert refusal.value.reply.field == field
    assert (order.events(), order.saved_state()) == ([], b"")


def test_transfers_that_would_exceed_the_payment_stop_before_any_call(marketplace, monkeypatch):
    monkeypatch.setattr(split, "_transferable", lambda paise: 2 * paise)

    with pytest.raises(BrokenInvariant):
        marketplace.place()
    assert marketplace.calls() == 0
