import pytest

from splitroute_simulator import Razorpay


@pytest.mark.parametrize(
    ("kind", "status", "delay_s", "holds"),
    [
        ("lose_reply", 502, 0, [True]),
        ("unavailable", 503, 0, []),
        ("throttle", 429, 0, []),
        ("locked", 400, 0, []),
        ("refuse", 400, 0, []),
        ("hang", 200, 30, [True]),
        ("drop_hold", 200, 0, [False]),
    ],
)
def test_a_fault_strikes_once_and_writes_or_not(merchant, driver, kind, status, delay_s, holds):
    merchant.fault("POST /v1/payments/{payment_id}/transfers", kind)
    payment_id, share = merchant.pay(merchant.order()), merchant.share(driver, 6000)

    response = merchant.send("POST", f"/v1/payments/{payment_id}/transfers", {"transfers": [share]})

    assert (response.status, response.delay_s) == (status, delay_s)
    assert [transfer["on_hold"] for transfer in merchant.records()["transfers"]] == holds
    assert merchant.transfer(payment_id, share)["on_hold"]


def test_a_day_of_failed_deliveries_disables_the_webhook(merchant):
    merchant.pay(merchant.order(), outcome="authorized")
    start, attempts = merchant.now, []
    while merchant.records()["pending_webhooks"]:
        merchant.now = merchant.razorpay.next_due()
        (delivery,) = merchant.razorpay.take_webhooks(merchant.now)
        attempts.append(round(merchant.now - start, 1))
        merchant.razorpay.acknowledge(delivery, merchant.now, delivered=False)

    assert attempts[:6] == [0, 0.2, 6, 19, 40, 82]
    assert (len(attempts), round(attempts[-1] / 3600, 1)) == (16, 22.8)
    merchant.pay(merchant.order())
    assert merchant.events() == []


def test_webhooks_can_be_dropped_or_doubled_and_delayed(merchant):
    merchant.switch(webhook_drop_rate=1)
    merchant.pay(merchant.order())
    merchant.switch(webhook_drop_rate=0, webhook_duplicate_rate=1, webhook_jitter_s=10)
    merchant.pay(merchant.order(notes={"dish": "1/2 plate"}), outcome="failed")

    assert merchant.events() == []
    first, second = merchant.razorpay.take_webhooks(merchant.now + 10)
    assert (first.headers, first.body) == (second.headers, second.body)
    assert rb'"1\/2 plate"' in first.body


def test_a_seed_fixes_a_run_and_other_seeds_share_no_ids(new_merchant):
    def play(seed):
        merchant = new_merchant(seed)
        merchant.fault("POST /v1/orders", "unavailable", rate=0.5)
        for _ in range(40):
            merchant.send("POST", "/v1/orders", {"amount": 500, "currency": "INR"})
        return merchant.records()

    first, other = play(1), play(2)

    assert first == play(1)
    assert 0 < len(first["orders"]) < 40
    assert not {order["id"] for order in first["orders"]} & {order["id"] for order in other["orders"]}


def test_a_snapshot_keeps_due_work_and_unacknowledged_webhooks(merchant, restaurant):
    payment_id = merchant.pay(merchant.order(merchant.share(restaurant, 36_000)))
    refund = ("POST", f"/v1/payments/{payment_id}/refund", {"amount": 100}, {"X-Refund-Idempotency": "refund-0001"})
    refund_id = merchant.call(*refund)["id"]
    handed_out = [delivery.event for delivery in merchant.razorpay.take_webhooks(merchant.now)]
    before = merchant.records()

    merchant.razorpay = Razorpay.restore(merchant.config, merchant.razorpay.snapshot())

    assert merchant.records() == before
    assert merchant.call(*refund)["id"] == refund_id
    merchant.wait()
    assert merchant.events() == [*handed_out, "transfer.processed", "refund.processed"]
