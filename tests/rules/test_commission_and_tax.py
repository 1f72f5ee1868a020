"""Dated rules, the rates that they fix on an order, and the rounding."""

import random
from datetime import datetime

import pytest
from msgspec.structs import replace

from rules.marketplace import DRIVER, RESTAURANT, refused
from splitroute_common.rates import tax_year, with_rates
from splitroute_engine.rounding import apportion, portion
from splitroute_schemas.commands import Discount, PlaceOrder
from splitroute_schemas.policy import OrderPolicy, Rates, Timing
from splitroute_schemas.rules import Rule, RuleBook

DELIVERED = "pay accept assign deliver"
POLICY = OrderPolicy(timing=Timing())
TDS = RuleBook(kind="tds", rules=[Rule(from_ms=0, rate_ppm=1000, no_pan_rate_ppm=50_000, threshold_paise=100_000)])


def stamped(account, at_ms, *books):
    by_key = {book.key: book for book in books}
    return with_rates(POLICY, lambda wanted: by_key.get(wanted.key, wanted), account, at_ms)


def test_with_no_rules_nothing_is_stamped(marketplace):
    assert stamped(marketplace.restaurant.account, 0) == POLICY


@pytest.mark.parametrize(("at_ms", "ppm"), [(99, 200_000), (100, 150_000), (199, 150_000), (200, 200_000)])
def test_a_restaurants_own_rule_holds_for_its_period_and_the_general_one_otherwise(marketplace, at_ms, ppm):
    general = RuleBook(kind="commission", rules=[Rule(from_ms=0, rate_ppm=200_000)])
    own = RuleBook(kind="commission", scope=RESTAURANT, rules=[Rule(from_ms=100, to_ms=200, rate_ppm=150_000)])

    assert stamped(marketplace.restaurant.account, at_ms, general, own).rates.commission_ppm == ppm


@pytest.mark.parametrize(
    ("changes", "ppm", "threshold"),
    [
        ({}, 1000, 100_000),
        ({"has_pan": False}, 50_000, 0),
        ({"business_type": "private_limited"}, 1000, 0),
        ({"past_tds_threshold_in": 1969}, 1000, 0),
        ({"past_tds_threshold_in": 1968}, 1000, 100_000),
    ],
)
def test_only_a_person_with_a_pan_has_a_threshold(marketplace, changes, ppm, threshold):
    rates = stamped(replace(marketplace.restaurant.account, **changes), 0, TDS).rates

    assert (rates.tds_ppm, rates.tds_threshold_paise) == (ppm, threshold)


@pytest.mark.parametrize(("moment", "year"), [("2030-03-31T23:59:59+05:30", 2029), ("2030-04-01T00:00+05:30", 2030)])
def test_the_tax_year_turns_at_midnight_in_india(moment, year):
    assert tax_year(int(datetime.fromisoformat(moment).timestamp() * 1000)) == year


def test_commission_its_gst_and_tds_come_out_of_the_restaurants_transfer(marketplace):
    order = marketplace.play(DELIVERED, rates=Rates(commission_ppm=200_000, gst_on_fees_ppm=180_000, tds_ppm=1000))

    books = order.books()
    assert order.kept() == {RESTAURANT: 45_500 - 9100 - 1638 - 46, DRIVER: 5000}
    assert [books[f"{name} {RESTAURANT}"] for name in ("commission", "gst_on_commission", "tds_payable")] == [
        -9100,
        -1638,
        -46,
    ]


def test_with_every_fee_and_tax_booked_the_reference_order_loses_four_rupees_seventy_two(marketplace):
    books = marketplace.play(DELIVERED, rates=Rates(gst_on_delivery_ppm=180_000, gst_on_fees_ppm=180_000)).books()

    assert (books["gst_on_delivery"], books["gst_on_fees"]) == (-720, -305)
    assert books["platform_fees"] + books["delivery_margin"] + books["gateway_fees"] == 472


def test_razorpays_worked_example_leaves_the_platform_seventy_three_rupees_seventy_four(marketplace):
    marketplace.switch(gst_rounding="whole")
    order = marketplace.play("pay accept pick_up", {"food": 90_000, "handling_fee": 10_000}, fulfilment="takeaway")

    assert order.books() == {"gateway_balance": 7374, "gateway_fees": 2360 + 266, "platform_fees": -10_000}


def test_tax_that_is_left_out_and_a_shared_discount_come_from_the_rules(marketplace):
    ruled = {"tax_from_rates": True, "discounts": [Discount(amount_paise=5001, platform_ppm=500_000)]}
    order = marketplace.place(discount=5001, rates=Rates(gst_on_food_ppm=50_000), **ruled)

    assert (order.view["amounts"]["platform_discount"], order.view["amounts"]["tax"]) == (2501, 2150)


def coupon(code, platform_ppm):
    return {"discount": 10_000, "discounts": [Discount(code=code, amount_paise=10_000, platform_ppm=platform_ppm)]}


@pytest.mark.parametrize(("code", "share"), [("OURS", 45_500), ("THEIRS", 35_500)])
def test_another_coupon_of_the_same_value_has_its_own_funder_but_a_repeat_keeps_the_first(marketplace, code, share):
    order = marketplace.place(**coupon("THEIRS", 0)).change(**coupon(code, 1_000_000))

    assert order.play(DELIVERED).kept()[RESTAURANT] + marketplace.restaurant.balance == share


def test_a_coupon_that_was_refused_over_kafka_is_no_repeat_when_it_is_sent_again(marketplace):
    order = marketplace.place(wallet=5000, **coupon("OURS", 1_000_000))
    order.debit_wallet()
    refused_change = marketplace.draft(wallet=6000, **coupon("THEIRS", 0)).as_placed()

    assert order.post(PlaceOrder, **refused_change) == ["WALLET_ALREADY_DEBITED"]
    assert order.change(**coupon("THEIRS", 0)).view["amounts"]["platform_discount"] == 0


@pytest.mark.parametrize(
    ("borne_by", "bearer", "borne", "withheld"),
    [
        ("platform", "undelivered_losses", 45_500, [-9100, -1638, -2275]),
        ("driver", f"payables {DRIVER}", 45_500, [-9100, -1638, -2275]),
        ("restaurant", f"payables {RESTAURANT}", 32_487, [0, 0, 0]),
    ],
)
def test_what_was_withheld_from_an_order_that_never_arrived_is_booked_if_the_restaurant_keeps_the_rest(
    marketplace, borne_by, bearer, borne, withheld
):
    rates = Rates(commission_ppm=200_000, gst_on_fees_ppm=180_000, tds_ppm=50_000)
    order = marketplace.play("pay accept assign pick_up", rates=rates)
    order.close(refund_customer=True, pay_driver=False, borne_by=borne_by)

    books = order.books()
    assert (order.kept()[RESTAURANT], books[bearer]) == (32_487, borne)
    accounts = ("commission", "gst_on_commission", "tds_payable")
    assert [books.get(f"{name} {RESTAURANT}", 0) for name in accounts] == withheld


def test_an_order_keeps_its_rates_when_the_rules_change_unless_its_restaurant_does(marketplace):
    marketplace.payee("restaurants/r2").put()
    order = marketplace.place(rates=Rates(commission_ppm=100_000))

    assert order.change(tip=0, rates=Rates(commission_ppm=200_000)).view["charges"]["commission"] == 4550
    assert order.change(restaurant_id="r2").view["charges"]["commission"] == 9100


def test_rates_that_take_more_than_the_sale_are_refused(marketplace):
    with refused("AMOUNTS_DO_NOT_ADD_UP"):
        marketplace.place(rates=Rates(commission_ppm=900_000, gst_on_fees_ppm=180_000))


def test_passing_the_threshold_makes_tds_due_on_the_whole_year(marketplace):
    restaurant = marketplace.restaurant

    def sell():
        rates = stamped(restaurant.account, marketplace.clock.now_ms, TDS).rates
        return marketplace.play(DELIVERED, rates=rates, recovers_debts=False).kept()[RESTAURANT]

    assert ([sell(), sell()], restaurant.balance) == ([45_500, 45_500], 0)
    assert (sell(), restaurant.balance) == (45_500, -3 * 46)
    assert (sell(), restaurant.balance) == (45_500 - 46, -3 * 46)


def test_sales_made_before_a_pan_was_given_count_towards_the_threshold(marketplace):
    restaurant = marketplace.restaurant

    def sell(*, has_pan):
        rates = stamped(replace(restaurant.account, has_pan=has_pan), marketplace.clock.now_ms, TDS).rates
        return marketplace.play(DELIVERED, rates=rates, recovers_debts=False).kept()[RESTAURANT]

    assert ([sell(has_pan=False), sell(has_pan=False)], restaurant.balance) == ([45_500 - 2275] * 2, 0)
    assert (sell(has_pan=True), restaurant.balance) == (45_500, -46)
    assert sell(has_pan=True) == 45_500 - 46


@pytest.mark.parametrize(("paise", "ppm", "expected"), [(10_020, 25_000, 251), (10_019, 25_000, 250), (1, 499_999, 0)])
def test_half_a_paisa_goes_up(paise, ppm, expected):
    assert portion(paise, ppm) == expected


def test_portions_add_up_and_are_each_within_a_paisa():
    dice = random.Random(1)
    for _ in range(2000):
        paise, weights = dice.randrange(10**6), [dice.choice((0, 1, dice.randrange(10**5))) for _ in range(2)] + [1]
        portions = apportion(paise, weights)

        assert sum(portions) == paise
        assert all(
            abs(got * sum(weights) - paise * weight) < sum(weights)
            for got, weight in zip(portions, weights, strict=True)
        )
