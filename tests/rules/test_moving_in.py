"""Taking over the accounts and orders of a platform that is already live."""

import pytest

from rules.marketplace import DRIVER, OTHER_DRIVER, RESTAURANT, TRANSFER, refused
from splitroute_schemas import commands
from splitroute_schemas.calls import CallResult
from splitroute_schemas.policy import Slab


def begun_elsewhere(marketplace, *, paid=True, held=((RESTAURANT, 45_500),), notes=None, currency="INR", **changes):
    """The reference order, as the platform's previous system left it at Razorpay."""
    order = marketplace.draft(**changes)
    body = {"amount": 55_000, "currency": currency, "notes": notes or {}}
    if held:
        body["transfers"] = [
            {
                "account": marketplace.platform.standing(payee).account_id,
                "amount": paise,
                "currency": "INR",
                "on_hold": True,
            }
            for payee, paise in held
        ]
    order.razorpay_order_ids.append(marketplace.gateway.by_hand("POST", "/v1/orders", body)["id"])
    if paid:
        order.pay(order.razorpay_order_ids[0])
    return order


def adoption(order, status="pending", driver=None):
    return order.as_placed() | {
        "razorpay_order_id": order.razorpay_order_ids[0],
        "status": status,
        "restaurant": order.restaurant(),
        "driver": driver and order.marketplace.platform.standing(driver),
    }


def adopt(order, status="pending", driver=None):
    order.ask(commands.AdoptOrder, **adoption(order, status, driver))
    return order


def test_an_existing_account_is_taken_over_by_its_id_with_nothing_written_to_razorpay(marketplace):
    existing = marketplace.restaurant.at_gateway()
    outlet = marketplace.payee("restaurants/r2").put(
        adopt_account_id=existing["id"], adopt_product_id=existing["product_id"]
    )

    assert (outlet.account.status, outlet.account.razorpay_account_id) == ("active", existing["id"])
    assert marketplace.writes("") == []


def test_an_account_that_razorpay_does_not_know_is_rejected(marketplace):
    outlet = marketplace.payee("restaurants/r2").put(adopt_account_id="acc_Unknown0000000")

    assert (outlet.account.status, outlet.account.razorpay_account_id) == ("rejected", "")


def test_a_payee_cannot_be_pointed_at_another_account(marketplace):
    with refused("ACCOUNT_CHANGE_REFUSED"):
        marketplace.restaurant.put(adopt_account_id=marketplace.driver.account.razorpay_account_id)


def test_an_order_in_flight_is_finished_with_the_transfers_that_it_has(marketplace):
    order = begun_elsewhere(marketplace, held=[(RESTAURANT, 45_500), (DRIVER, 5000)])
    adopt(adopt(order, "processing", DRIVER), "processing", DRIVER)
    assert order.status == ("processing", "paid_held")

    order.deliver()
    marketplace.wait(hours=1)
    assert (order.transfer_states(), marketplace.calls(TRANSFER), order.alerts()) == ("released released", 0, [])


def test_a_missing_transfer_is_made_only_once_razorpays_lists_have_caught_up(marketplace):
    order = adopt(begun_elsewhere(marketplace), "confirmed", DRIVER)
    marketplace.wait(minutes=4)
    assert order.transfer_states() == "on_hold"

    marketplace.wait(minutes=2)
    assert order.transfers()[1] == (DRIVER, 5000, "on_hold")


def test_an_unpaid_order_can_be_taken_over_and_paid_later(marketplace):
    order = adopt(begun_elsewhere(marketplace, paid=False))
    order.play("pay accept pick_up")

    assert (len(marketplace.records()["orders"]), order.transfers()) == (1, [(RESTAURANT, 45_500, "released")])


def test_a_share_that_the_previous_system_rightly_released_raises_no_alarm(marketplace):
    order = begun_elsewhere(marketplace)
    order.in_dashboard("release")
    adopt(order, "picked_up")

    assert (order.status, order.owed(), order.alerts()) == (("picked_up", "partially_released"), {}, [])


def test_a_share_that_it_released_too_early_does(marketplace):
    order = begun_elsewhere(marketplace)
    order.in_dashboard("release")

    assert adopt(order, "confirmed").alerts() == ["transfer_released_outside"]


def test_an_order_that_was_accepted_before_the_move_stays_accepted_and_can_still_be_refunded(marketplace):
    order = adopt(begun_elsewhere(marketplace), "processing")
    with refused("ALREADY_ACCEPTED"):
        order.cancel("customer")
    with refused("ALREADY_ACCEPTED"):
        order.reject()

    order.cancel("restaurant")
    assert (order.refunds(), order.transfer_states()) == ([(55_000, "processed")], "reversed")


@pytest.mark.parametrize(
    "difference",
    [
        pytest.param({"tip": 0}, id="another amount"),
        pytest.param({"fee_slabs": [Slab(from_paise=0, flat_paise=100)]}, id="another amount by the slabs"),
        pytest.param({"paid": False}, id="said to be accepted but unpaid"),
        pytest.param({"held": [(OTHER_DRIVER, 5000)]}, id="a transfer to somebody else"),
        pytest.param({"held": [(RESTAURANT, 45_501)]}, id="a transfer above the share"),
        pytest.param({"notes": {"internal_order_id": "another"}}, id="another order's"),
    ],
)
def test_an_order_that_razorpay_does_not_bear_out_is_refused_and_forgotten(marketplace, difference):
    order = begun_elsewhere(marketplace, **difference)

    with refused("ADOPTION_MISMATCH"):
        adopt(order, "confirmed", DRIVER)
    assert (order.events(), order.saved_state()) == ([], b"")


@pytest.mark.parametrize("paid", [True, False])
def test_an_order_in_another_currency_is_refused_though_its_amount_matches(marketplace, paid):
    order = begun_elsewhere(marketplace, currency="USD", held=(), paid=paid)

    with refused("ADOPTION_MISMATCH") as refusal:
        adopt(order, "confirmed")
    assert "not in INR" in refusal.value.reply.message
    assert (order.events(), order.saved_state(), marketplace.calls(TRANSFER)) == ([], b"", 0)


def test_an_order_that_is_being_refunded_is_left_to_the_previous_system(marketplace):
    order = begun_elsewhere(marketplace)
    order.in_dashboard("refund", amount=1000)

    with refused("ADOPTION_MISMATCH"):
        adopt(order)


def test_an_order_of_our_own_cannot_be_adopted(marketplace):
    with refused("ORDER_EXISTS"):
        adopt(marketplace.play("pay"))


def test_an_adoption_that_is_never_checked_is_answered_and_forgotten(marketplace):
    order = begun_elsewhere(marketplace)
    marketplace.world.rates["result lost"] = 1
    results = order.post(commands.AdoptOrder, **adoption(order))
    marketplace.wait(minutes=1)

    assert (results, order.saved_state()) == (["GATEWAY_UNAVAILABLE"], b"")


def test_a_late_answer_about_another_razorpay_order_adopts_nothing(marketplace):
    order = begun_elsewhere(marketplace)
    marketplace.world.rates["result lost"] = 1
    results = order.post(commands.AdoptOrder, **adoption(order))
    late = CallResult(
        dispatch_id=1, outcome="done", razorpay_order_id="order_Another0000000", order_amount_paise=55_000
    )
    marketplace.world.engine.send(order.key, late)
    marketplace.wait(seconds=1)

    assert (results, order.events()) == (["GATEWAY_UNAVAILABLE"], [])


def test_the_previous_systems_own_traffic_is_left_alone_and_raises_no_alarm(marketplace):
    order = begun_elsewhere(marketplace, notes={"internal_order_id": "o1"})
    order.in_dashboard("refund")
    writes = len(marketplace.writes(""))
    marketplace.wait(days=3)

    assert (order.key, order.events(), order.saved_state()) == ("o1", [], b"")
    assert len(marketplace.writes("")) == writes
