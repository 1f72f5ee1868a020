import pytest

DAY_S = 86_400


def test_a_held_transfer_is_processed_later_and_released_once(merchant, restaurant):
    order = merchant.order(merchant.share(restaurant, 36_000))
    path = f"/v1/transfers/{order['transfers'][0]['id']}"
    merchant.pay(order)

    assert "pending" in merchant.refusal("PATCH", path, {"on_hold": False})
    merchant.wait()
    assert merchant.get(path)["settlement_status"] == "on_hold"
    released_at = merchant.now
    for _ in range(2):
        assert merchant.call("PATCH", path, {"on_hold": False})["settlement_status"] == "pending"
        merchant.wait()

    records = merchant.records()
    assert (records["transfers"][0]["released_at"], records["transfers"][0]["release_calls"]) == (released_at, 3)
    assert records["accounts"][0]["balance"] == 36_000


def test_a_hold_with_a_date_lifts_by_itself(merchant, restaurant):
    until = int(merchant.now) + 100
    merchant.pay(merchant.order(merchant.share(restaurant, 36_000, on_hold_until=until)))
    merchant.wait(200)

    assert merchant.records()["transfers"][0]["released_at"] == until


@pytest.mark.parametrize(
    ("switches", "share", "fragment"),
    [
        ({}, {"amount": 14_001}, "greater than the captured amount"),
        ({}, {"amount": 99}, "The transfers.0.amount must be at least 100."),
        ({}, {"linked_account_notes": ["order"]}, "must exist in notes"),
        ({}, {"on_hold_until": 5}, "on_hold_until must be between"),
        ({"mixed_transfers": False}, {}, "whose order has transfers"),
        ({"low_balance_transfer": "refuse"}, {}, "insufficient balance"),
        ({"inactive_recipient": "refuse", "cooling_s": DAY_S}, {}, "cannot receive"),
    ],
)
def test_refused_payment_transfers(merchant, restaurant, driver, switches, share, fragment):
    payment_id = merchant.pay(merchant.order(merchant.share(restaurant, 36_000)))
    merchant.razorpay.set_balance(0, merchant.now)
    merchant.switch(**switches)
    body = {"transfers": [merchant.share(driver, 6000), merchant.share(driver, 100)]}
    body["transfers"][0] |= share

    assert fragment in merchant.refusal("POST", f"/v1/payments/{payment_id}/transfers", body)
    assert merchant.transfer_statuses() == ["pending"]


@pytest.mark.parametrize(("with_order_transfers", "amounts"), [(True, [6000, 36_000]), (False, [6000])])
def test_what_a_payment_lists(merchant, restaurant, driver, with_order_transfers, amounts):
    merchant.switch(payment_lists_order_transfers=with_order_transfers)
    payment_id = merchant.pay(merchant.order(merchant.share(restaurant, 36_000)))
    merchant.transfer(payment_id, merchant.share(driver, 6000))

    assert merchant.get(f"/v1/payments/{payment_id}/transfers")["count"] == 0
    merchant.wait()
    assert [item["amount"] for item in merchant.get(f"/v1/payments/{payment_id}/transfers")["items"]] == amounts


def test_fees_can_be_made_to_fit_inside_the_payment(merchant, restaurant):
    merchant.switch(fees_may_exceed_payment=False)
    merchant.pay(merchant.order(merchant.share(restaurant, 49_000)))
    merchant.wait()

    assert merchant.records()["transfers"][0]["error"]["code"] == "BAD_REQUEST_PAYMENT_FEES_GREATER_THAN_AMOUNT"


@pytest.mark.parametrize(
    ("switches", "statuses"),
    [
        ({}, ["processed"]),
        ({"transfer_retry_keeps_id": False}, ["failed", "processed"]),
        ({"transfer_retry_after_refund": False}, ["failed"]),
    ],
)
def test_a_failed_order_transfer_is_retried_the_next_day_even_after_a_refund(merchant, restaurant, switches, statuses):
    merchant.switch(**switches)
    merchant.fault("POST /v1/orders", "fail_later")
    payment_id = merchant.pay(merchant.order(merchant.share(restaurant, 36_000)))
    merchant.wait()
    merchant.call("POST", f"/v1/payments/{payment_id}/refund")

    assert merchant.transfer_statuses() == ["failed"]
    merchant.wait(DAY_S)
    assert merchant.transfer_statuses() == statuses


def test_an_order_transfer_is_retried_three_times_and_a_payment_transfer_never(merchant, restaurant):
    merchant.razorpay.set_activation(restaurant, "suspended", merchant.now)
    payment_id = merchant.pay(merchant.order(merchant.share(restaurant, 36_000)))
    merchant.transfer(payment_id, merchant.share(restaurant, 6000))
    merchant.wait(10 * DAY_S)

    assert merchant.events().count("transfer.failed") == 4 + 1
    assert merchant.razorpay.next_due() is None


def test_reversals_take_back_what_the_account_still_has(merchant, driver):
    transfer = merchant.transfer(merchant.pay(merchant.order()), merchant.share(driver, 6000))
    reversals = f"/v1/transfers/{transfer['id']}/reversals"
    assert "pending" in merchant.refusal("POST", reversals)
    merchant.wait()

    assert merchant.call("POST", reversals, {"amount": 1200})["amount"] == 1200
    assert merchant.transfer_statuses() == ["partially_reversed"]
    assert "greater than" in merchant.refusal("POST", reversals, {"amount": 4801})
    merchant.razorpay.set_balance(0, merchant.now, driver)
    assert "sufficient balance" in merchant.refusal("POST", reversals)
    merchant.razorpay.set_balance(4800, merchant.now, driver)
    assert merchant.call("POST", reversals)["amount"] == 4800
    assert "reversed" in merchant.refusal("POST", reversals)
    merchant.wait()
    assert merchant.get(reversals)["count"] == 2


@pytest.mark.parametrize(("frees", "status"), [(True, 200), (False, 400)])
def test_whether_a_reversal_makes_room_for_another_transfer(merchant, driver, frees, status):
    merchant.switch(reversal_frees_transfer_cap=frees)
    payment_id, share = merchant.pay(merchant.order()), merchant.share(driver, 30_000)
    transfer = merchant.transfer(payment_id, share)
    merchant.wait()
    merchant.call("POST", f"/v1/transfers/{transfer['id']}/reversals")

    assert merchant.send("POST", f"/v1/payments/{payment_id}/transfers", {"transfers": [share]}).status == status
