"""The handling fee."""

import pytest

from splitroute_schemas.policy import Slab

# ₹10 below ₹100, 2.5% from there, and ₹15 from ₹400.
SLABS = [
    Slab(from_paise=0, flat_paise=1000),
    Slab(from_paise=10_000, rate_ppm=25_000),
    Slab(from_paise=40_000, flat_paise=1500),
]
DEARER = [Slab(from_paise=0, flat_paise=9900)]


def fee_of(order):
    return order.view["amounts"]["handling_fee"]


@pytest.mark.parametrize(
    ("food", "packaging", "fee"),
    [
        (9999,      0,    1000),
        (10_000,    0,    250),
        (9000,      1000, 250),
        (10_019,    0,    250),  # 250.475
        (10_020,    0,    251),  # 250.5
        (39_999,    0,    1000),
        (40_000,    0,    1500),
        (9_000_000, 0,    1500),
    ],
)  # fmt: skip
def test_food_and_packaging_choose_the_slab_and_half_a_paisa_rounds_up(marketplace, food, packaging, fee):
    assert fee_of(marketplace.place(food=food, packaging=packaging, fee_slabs=SLABS)) == fee


def test_the_fee_is_charged_to_the_customer_and_kept_by_the_platform(marketplace):
    order = marketplace.play("pay accept assign deliver", handling_fee=0, additional_charge=0, fee_slabs=SLABS)

    assert (order.view["captured_amount_paise"], order.books()["platform_fees"]) == (54_500, -1500)


def test_with_no_slabs_the_fee_is_nothing(marketplace):
    assert fee_of(marketplace.place(fee_slabs=[])) == 0


def test_a_fee_that_the_platform_sends_is_used_as_given(marketplace):
    assert fee_of(marketplace.place(handling_fee=1234)) == 1234


def test_new_slabs_do_not_alter_the_fee_that_the_customer_has_seen(marketplace):
    order = marketplace.place(fee_slabs=SLABS)
    razorpay_order_id = order.check_out()

    assert (order.change(fee_slabs=DEARER).check_out(), fee_of(order)) == (razorpay_order_id, 1500)


@pytest.mark.parametrize("change", [{"food": 50_000}, {"zone": "north"}])
def test_another_subtotal_or_zone_is_priced_afresh(marketplace, change):
    assert fee_of(marketplace.place(fee_slabs=SLABS).change(fee_slabs=DEARER, **change)) == 9900


def test_a_full_refund_returns_the_fee(marketplace):
    order = marketplace.play("pay reject", fee_slabs=DEARER)

    assert order.refunds() == [(63_400, "processed")]
    assert "platform_fees" not in order.books()
