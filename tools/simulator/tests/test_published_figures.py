import pytest

from splitroute_simulator.fees import payment_fee, transfer_fee
from splitroute_simulator.signatures import sign_checkout, sign_webhook


def test_checkout_signature_vector():
    signature = sign_checkout("example_key_secret", "order_AAAAAAAAAAAAAA", "pay_BBBBBBBBBBBBBB")

    assert signature == "f91ff52b7dbc0e185e4e60c8529a19e724344b49a292b8dceb0c69df08657ad3"


def test_webhook_signature_vector():
    signature = sign_webhook("example_webhook_secret", b'{"event":"order.paid"}')

    assert signature == "7fb2445f1dbb6795c659da9b4d51247263ca91e246b4e1ea35440ba1cfd7f4b1"


@pytest.mark.parametrize(
    ("fee_of", "amount", "total", "tax"),
    [(transfer_fee, 100_000, 296, 46), (transfer_fee, 90_000, 265, 40), (payment_fee, 100_000, 2360, 360)],
)
def test_fees_round_the_base_up_and_each_half_of_gst_to_nearest(fee_of, amount, total, tax):
    assert fee_of(amount, "each_half") == (total, tax)


@pytest.mark.parametrize(
    ("fee_of", "amount", "total", "tax"),
    [(transfer_fee, 100_000, 295, 45), (transfer_fee, 90_000, 266, 41), (payment_fee, 100_000, 2360, 360)],
)
def test_gst_can_be_rounded_as_a_whole(fee_of, amount, total, tax):
    assert fee_of(amount, "whole") == (total, tax)


def test_transferring_a_whole_payment_takes_the_fees_from_the_balance(merchant, restaurant):
    """Razorpay's example: passing on all of Rs 1,000 needs Rs 26.56 to spare."""
    merchant.razorpay.set_balance(2656, merchant.now)
    merchant.pay(merchant.order(merchant.share(restaurant, 100_000), amount=100_000))
    merchant.wait()

    assert merchant.transfer_statuses() == ["processed"]
    assert merchant.records()["balance"] == 0


@pytest.mark.parametrize(("rounding", "kept"), [("whole", 7374), ("each_half", 7375)])
def test_the_platform_keeps_its_share_less_both_fees(merchant, restaurant, rounding, kept):
    """Razorpay's example ends at Rs 73.74. It rounds GST as a whole, where the API samples round each half."""
    merchant.switch(gst_rounding=rounding)
    merchant.razorpay.set_balance(0, merchant.now)
    merchant.pay(merchant.order(merchant.share(restaurant, 90_000), amount=100_000))
    merchant.wait()

    assert merchant.records()["balance"] == kept
