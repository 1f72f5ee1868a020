import pytest

KEY = {"X-Refund-Idempotency": "refund-0001"}


@pytest.fixture
def payment(merchant):
    path = f"/v1/payments/{merchant.pay(merchant.order())}"
    merchant.events()
    return path


def test_a_refund_is_pending_then_processed_and_ends_transfers(merchant, driver, payment):
    refund = merchant.call("POST", f"{payment}/refund", {"amount": 5000})
    merchant.wait()

    assert refund["status"] == "pending"
    assert merchant.get(f"{payment}/refunds/{refund['id']}")["status"] == "processed"
    assert merchant.get(payment)["refund_status"] == "partial"
    assert merchant.events() == ["refund.created", "refund.processed"]
    assert "refund" in merchant.refusal("POST", f"{payment}/transfers", {"transfers": [merchant.share(driver, 100)]})


def test_one_key_gives_one_refund(merchant, payment):
    merchant.fault("POST /v1/payments/{id}/refund", "hang", seconds=2)
    first = merchant.call("POST", f"{payment}/refund", {"amount": 5000, "receipt": "R1"}, KEY)
    same = {"receipt": "R1", "amount": 5000}

    assert "still in progress" in merchant.refusal("POST", f"{payment}/refund", same, KEY, status=409)
    merchant.wait()
    assert merchant.call("POST", f"{payment}/refund", same, KEY)["id"] == first["id"]
    assert "Different request" in merchant.refusal("POST", f"{payment}/refund", {"amount": 100}, KEY, status=409)
    assert "Duplicate receipt" in merchant.refusal("POST", f"{payment}/refund", same)
    assert merchant.get(f"{payment}/refunds")["count"] == 1


def test_refunds_are_bounded_by_the_payment_and_the_balance(merchant, payment):
    refund = f"{payment}/refund"
    merchant.call("POST", refund, {"amount": 30_000})

    assert "greater than amount captured" in merchant.refusal("POST", refund, {"amount": 50_001})
    assert "greater than the available amount" in merchant.refusal("POST", refund, {"amount": 20_001})
    assert "must be a boolean" in merchant.refusal("POST", refund, {"reverse_all": 1})
    merchant.razorpay.set_balance(19_999, merchant.now)
    assert "enough balance" in merchant.refusal("POST", refund)
    merchant.razorpay.set_balance(20_000, merchant.now)
    assert merchant.call("POST", refund)["amount"] == 20_000
    assert "fully refunded" in merchant.refusal("POST", refund)


@pytest.mark.parametrize(("restores", "status"), [(True, "captured"), (False, "refunded")])
def test_a_failed_refund_keeps_its_receipt(merchant, payment, restores, status):
    merchant.switch(failed_refund_restores_payment=restores)
    merchant.fault("*", "fail_later")
    assert merchant.get(payment)["status"] == "captured"
    merchant.call("POST", f"{payment}/refund", {"receipt": "R1"})
    merchant.wait()

    assert merchant.events() == ["refund.created", "refund.failed"]
    assert merchant.get(payment)["status"] == status
    assert "Duplicate receipt" in merchant.refusal("POST", f"{payment}/refund", {"receipt": "R1"})


def test_an_instant_refund_can_slow_down_and_still_fail_afterwards(merchant, payment):
    merchant.switch(instant_refunds=False)
    refund = merchant.call("POST", f"{payment}/refund", {"speed": "optimum"})
    merchant.wait()

    assert merchant.razorpay.fail_refund(refund["id"], merchant.now)["speed_processed"] == "normal"
    assert merchant.events() == ["refund.created", "refund.speed_changed", "refund.processed", "refund.failed"]


@pytest.mark.parametrize(
    ("mode", "driver_balance", "status", "statuses"),
    [
        ("what_it_can", 6000, 200, ["reversed", "reversed"]),
        ("what_it_can", 0, 200, ["reversed", "processed"]),
        ("payment_transfers_only", 6000, 200, ["processed", "reversed"]),
        ("nothing", 6000, 200, ["processed", "processed"]),
        ("all_or_refuse", 0, 400, ["processed", "processed"]),
    ],
)
def test_reverse_all(merchant, restaurant, driver, mode, driver_balance, status, statuses):
    merchant.switch(reverse_all=mode)
    payment_id = merchant.pay(merchant.order(merchant.share(restaurant, 36_000)))
    merchant.transfer(payment_id, merchant.share(driver, 6000))
    merchant.wait()
    merchant.razorpay.set_balance(driver_balance, merchant.now, driver)
    refund = f"/v1/payments/{payment_id}/refund"

    assert "partial refund" in merchant.refusal("POST", refund, {"amount": 100, "reverse_all": True})
    assert merchant.send("POST", refund, {"reverse_all": True}).status == status
    assert merchant.transfer_statuses() == statuses


def test_partial_refunds_add_up_and_have_a_floor(merchant, payment):
    for amount in (20_000, 29_850, 100):
        merchant.call("POST", f"{payment}/refund", {"amount": amount})

    assert merchant.get(payment)["amount_refunded"] == 49_950
    assert "at least 100" in merchant.refusal("POST", f"{payment}/refund", {"amount": 50})
    merchant.switch(refunds_below_one_rupee=True)
    assert "at least" in merchant.refusal("POST", f"{payment}/refund", {"amount": 0})
    merchant.call("POST", f"{payment}/refund", {"amount": 50})
    assert merchant.get(payment)["status"] == "refunded"


@pytest.mark.parametrize(
    ("speed", "stays_instant", "at_first", "in_the_end"),
    [("optimum", True, 5943, 5943), ("optimum", False, 5943, 5000), ("normal", True, 5000, 5000)],
)
def test_only_a_refund_that_stays_instant_costs_a_fee(merchant, payment, speed, stays_instant, at_first, in_the_end):
    merchant.switch(instant_refund_fee_paise=799, instant_refunds=stays_instant)
    before = merchant.records()["balance"]
    refund = merchant.call("POST", f"{payment}/refund", {"amount": 5000, "speed": speed})

    assert "fee" not in refund
    assert before - merchant.records()["balance"] == at_first
    merchant.wait()
    assert before - merchant.records()["balance"] == in_the_end
    merchant.razorpay.fail_refund(refund["id"], merchant.now)
    assert merchant.records()["balance"] == before
