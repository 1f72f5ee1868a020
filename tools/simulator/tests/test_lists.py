import pytest

LISTS = ["orders", "payments", "transfers", "refunds", "disputes", "settlements"]


@pytest.fixture
def seconds(merchant, restaurant):
    """Makes one of everything in each of three seconds."""
    seconds = []
    merchant.wait(0.5)
    for _ in range(3):
        seconds.append(int(merchant.now))
        payment_id = merchant.pay(merchant.order(merchant.share(restaurant, 100)))
        merchant.call("POST", f"/v1/payments/{payment_id}/refund", {"amount": 100})
        merchant.razorpay.open_dispute(payment_id, merchant.now)
        merchant.razorpay.settle(merchant.now)
        merchant.wait(1)
    return seconds


def listed(merchant, target):
    return [item["created_at"] for item in merchant.get(f"/v1/{target}")["items"]]


@pytest.mark.parametrize("name", LISTS)
def test_a_list_lags_and_pages_in_either_order(merchant, seconds, name):
    assert listed(merchant, name) == [seconds[1], seconds[0]]
    merchant.wait()
    assert listed(merchant, f"{name}?count=2&skip=1") == [seconds[1], seconds[0]]
    merchant.switch(list_order="oldest_first")
    assert listed(merchant, f"{name}?count=2&skip=1") == seconds[1:]


@pytest.mark.parametrize(
    ("bounds", "kept"), [("inclusive", [2, 1, 0]), ("exclusive", [1]), ("from_only", [1, 0]), ("to_only", [2, 1])]
)
def test_each_bound_can_be_inclusive_or_not(merchant, seconds, bounds, kept):
    merchant.switch(list_bounds=bounds, list_lag_s=0)

    for name in LISTS:
        assert listed(merchant, f"{name}?from={seconds[0]}&to={seconds[2]}") == [seconds[index] for index in kept]
        assert len(listed(merchant, name)) == 3
