import pytest

KEY = {"X-Transfer-Idempotency": "payout 1"}
PATH = "/v1/transfers"


@pytest.fixture
def payout(driver):
    return {"account": driver, "amount": 100_000, "currency": "INR", "notes": {"run": "1"}}


def test_a_direct_transfer_is_processed_at_once_from_our_own_account(merchant, payout):
    merchant.switch(fees_may_exceed_payment=False)
    transfer = merchant.call("POST", PATH, payout)

    assert (transfer["status"], transfer["fees"], transfer["on_hold"]) == ("processed", 296, False)
    assert transfer["source"] == merchant.records()["merchant_id"]
    assert merchant.records()["accounts"][0]["balance"] == 100_000
    assert merchant.events() == ["transfer.processed"]


def test_one_key_gives_one_transfer(merchant, payout):
    merchant.fault("POST /v1/transfers", "hang", seconds=2)
    first = merchant.call("POST", PATH, payout, KEY)

    assert "still in progress" in merchant.refusal("POST", PATH, payout, KEY, status=409)
    merchant.wait()
    assert merchant.call("POST", PATH, dict(reversed(payout.items())), KEY) == first
    assert "Different request" in merchant.refusal("POST", PATH, payout | {"amount": 100}, KEY)
    merchant.switch(transfer_key_clash_status=409)
    assert "Different request" in merchant.refusal("POST", PATH, payout | {"amount": 100}, KEY, status=409)
    assert merchant.transfer_statuses() == ["processed"]


@pytest.mark.parametrize("kind", ["lose_reply", "unavailable", "throttle", "locked"])
def test_a_repeat_after_a_fault_pays_once(merchant, payout, kind):
    merchant.fault("POST /v1/transfers", kind)

    assert merchant.send("POST", PATH, payout, KEY).status != 200
    merchant.call("POST", PATH, payout, KEY)
    assert merchant.transfer_statuses() == ["processed"]


def test_bad_requests_write_nothing(merchant, payout):
    for key in ("abc", "k" * 37, "run/1"):
        assert "4 to 36" in merchant.refusal("POST", PATH, payout, {"X-Transfer-Idempotency": key})
    assert merchant.refusal("POST", PATH, payout | {"amount": 99}) == "The amount must be at least 100."
    assert "should not be sent" in merchant.refusal("POST", PATH, payout | {"on_hold": True})
    merchant.switch(direct_transfers=False)
    assert "URL was not found" in merchant.refusal("POST", PATH, payout)
    assert merchant.transfer_statuses() == []


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda merchant, _: merchant.switch(direct_transfer_outcome="fail_later"), "server_error"),
        (lambda merchant, _: merchant.fault("POST /v1/transfers", "fail_later"), "server_error"),
        (lambda merchant, _: merchant.razorpay.set_balance(100_295, merchant.now), "insufficient_balance"),
        (lambda merchant, _: merchant.switch(cooling_s=60), "linked_account_not_active"),
    ],
)
def test_an_accepted_transfer_can_fail_and_is_not_retried(merchant, driver, payout, spoil, reason):
    spoil(merchant, driver)

    assert merchant.call("POST", PATH, payout, KEY)["status"] == "pending"
    merchant.wait(2 * 86_400)
    assert merchant.call("POST", PATH, payout, KEY)["error"]["reason"] == reason
    assert merchant.events() == ["transfer.failed"]


def test_a_refusal_leaves_the_key_unused(merchant, payout):
    merchant.switch(low_balance_transfer="refuse", inactive_recipient="refuse", cooling_s=60)
    merchant.razorpay.set_balance(100_295, merchant.now)

    assert "cannot receive" in merchant.refusal("POST", PATH, payout, KEY)
    merchant.wait(60)
    assert "insufficient balance" in merchant.refusal("POST", PATH, payout, KEY)
    merchant.razorpay.set_balance(100_296, merchant.now)
    assert merchant.call("POST", PATH, payout, KEY)["status"] == "processed"


def test_partial_reversals_are_repeated_and_listed(merchant, payout):
    path = f"{PATH}/{merchant.call('POST', PATH, payout)['id']}"
    for amount in (60_000, 39_950):
        merchant.call("POST", f"{path}/reversals", {"amount": amount})

    assert merchant.get(path)["status"] == "partially_reversed"
    assert "at least 100" in merchant.refusal("POST", f"{path}/reversals", {"amount": 50})
    merchant.call("POST", f"{path}/reversals")
    merchant.wait()
    assert [item["amount"] for item in merchant.get(f"{path}/reversals")["items"]] == [50, 39_950, 60_000]
