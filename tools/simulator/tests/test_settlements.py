from datetime import datetime

import pytest

from splitroute_simulator import Complaint, Razorpay

REPORT = "/v1/settlements/recon/combined?year=2027&month=01"


def ist(day, hour=0):
    return datetime.fromisoformat(f"2027-01-{day:02}T{hour:02}:00+05:30").timestamp()


def wait_until(merchant, moment):
    merchant.wait(moment - merchant.now)


def sell(merchant, restaurant, **share):
    """Rs 500 in, Rs 360 to the restaurant. Fees of 1180 and 106 paise leave the platform 12,714."""
    order = merchant.order(merchant.share(restaurant, 36_000, **share), receipt="R1")
    payment_id = merchant.pay(order, method="card")
    merchant.wait()
    return payment_id, f"/v1/transfers/{order['transfers'][0]['id']}"


def settle(merchant, **options):
    made = merchant.razorpay.settle(merchant.now, **options)
    merchant.wait()
    return made


def rows_of(merchant, query=REPORT, count=1000):
    rows = []
    while items := merchant.get(f"{query}&count={count}&skip={len(rows)}")["items"]:
        rows += items
    return rows


@pytest.mark.parametrize(
    ("sold_on", "settled_on"),
    [(18, 20), (15, 18), (17, 19), (21, 25), (22, 26), (23, 26)],  # The 16th is a working Saturday; the 23rd is not.
)
def test_both_sides_settle_two_working_days_later_and_the_clock_then_rests(merchant, restaurant, sold_on, settled_on):
    merchant.switch(daily_settlements=True)
    wait_until(merchant, ist(sold_on, 23))
    sell(merchant, restaurant, on_hold=False)
    wait_until(merchant, ist(31))

    records = merchant.records()
    settled = [
        (item["created_at"], item["amount"]) for item in records["settlements"] + records["recipient_settlements"]
    ]
    assert settled == [(ist(settled_on, 9), 12_714), (ist(settled_on, 9), 36_000)]
    assert merchant.events().count("settlement.processed") == 2
    assert merchant.razorpay.next_due() is None


def test_nothing_settles_unless_asked(merchant, restaurant):
    _, transfer = sell(merchant, restaurant, on_hold=False)

    wait_until(merchant, ist(17, 12))  # A Sunday, and Friday's money is due on Monday.
    assert settle(merchant, due_only=True) == []
    wait_until(merchant, ist(31))
    assert merchant.get(transfer)["settlement_status"] == "pending"
    assert merchant.get("/v1/settlements")["count"] == 0


def test_a_late_release_settles_on_the_next_working_day(merchant, restaurant):
    merchant.switch(daily_settlements=True, settlement_delay_s=3600)
    _, transfer = sell(merchant, restaurant)
    wait_until(merchant, ist(27, 8))
    merchant.call("PATCH", transfer, {"on_hold": False})
    wait_until(merchant, ist(28, 9))

    assert merchant.get(transfer)["settlement_status"] == "pending"
    merchant.wait(3600)
    settlement_id = merchant.get(transfer)["recipient_settlement_id"]
    [paid] = merchant.get(f"/v1/transfers?recipient_settlement_id={settlement_id}&expand[]=recipient_settlement")[
        "items"
    ]
    assert (paid["settlement_status"], paid["recipient_settlement"]["created_at"]) == ("settled", ist(28, 9))
    assert paid["recipient_settlement"]["utr"]
    assert "settled" in merchant.refusal("PATCH", transfer, {"on_hold": True})


def test_a_settled_transfer_is_reversed_from_later_money_only(merchant, restaurant):
    _, first = sell(merchant, restaurant, on_hold=False)
    settle(merchant)

    assert "sufficient balance" in merchant.refusal("POST", f"{first}/reversals", {"amount": 1000})
    sell(merchant, restaurant, on_hold=False)
    sell(merchant, restaurant)
    merchant.call("POST", f"{first}/reversals", {"amount": 1000})
    assert settle(merchant)[-1]["amount"] == 35_000
    assert merchant.records()["accounts"][0]["balance"] == 36_000  # The held one.


@pytest.mark.parametrize("reversal_type", ["reversal", "transfer", "adjustment"])
def test_the_report_explains_every_paisa(merchant, restaurant, reversal_type):
    merchant.switch(reversal_row_type=reversal_type, instant_refund_fee_paise=799, instant_refunds=False)
    payment_id, transfer = sell(merchant, restaurant)
    settle(merchant)
    wait_until(merchant, ist(18))
    sell(merchant, restaurant)
    merchant.call("POST", f"{transfer}/reversals", {"amount": 2000})
    merchant.call("POST", f"/v1/payments/{payment_id}/refund", {"amount": 3000, "speed": "optimum"})
    merchant.wait()
    dispute = merchant.razorpay.open_dispute(payment_id, merchant.now, Complaint(amount=4000))
    merchant.razorpay.move_dispute(dispute["id"], "lost", merchant.now)
    merchant.razorpay.adjust(12, "Goodwill", merchant.now)
    [second] = settle(merchant)

    rows = rows_of(merchant, f"{REPORT}&day=18")
    assert [(row["type"], row["amount"], row["fee"], row["credit"] - row["debit"]) for row in rows] == [
        ("payment", 50_000, 1180, 48_820),
        ("transfer", 36_000, 106, -36_106),
        (reversal_type, 2000, 0, 2000),
        ("refund", 3000, 943, -3943),
        ("adjustment", 943, 0, 943),
        ("adjustment", 4000, 0, -4000),
        ("adjustment", 12, 0, 12),
    ]
    assert merchant.get(f"/v1/settlements/{second['id']}")["amount"] == 7726
    assert (rows[0]["settlement_utr"], rows[0]["order_receipt"], rows[0]["card_type"]) == (second["utr"], "R1", "debit")
    assert (rows[3]["payment_id"], rows[5]["dispute_id"]) == (payment_id, dispute["id"])
    assert rows_of(merchant, count=3) == rows_of(merchant, f"{REPORT}&day=15") + rows
    assert merchant.records()["balance"] == merchant.records()["opening_balance"]


def test_a_reserve_keeps_rows_back_for_a_later_settlement(merchant):
    merchant.razorpay.set_balance(0, merchant.now)
    payments = [merchant.pay(merchant.order()) for _ in range(3)]

    assert [item["amount"] for item in settle(merchant, reserve_paise=1)] == [2 * 48_820]
    assert [row["entity_id"] for row in rows_of(merchant)] == payments[:2]
    settle(merchant)
    assert "enough balance" in merchant.refusal("POST", f"/v1/payments/{payments[0]}/refund", {"amount": 100})


def test_a_net_debit_waits_for_later_credits(merchant):
    payment_id = merchant.pay(merchant.order())
    merchant.call("POST", f"/v1/payments/{payment_id}/refund")

    assert settle(merchant) == []
    merchant.pay(merchant.order())
    assert [item["amount"] for item in settle(merchant)] == [48_820 - 1180]


@pytest.mark.parametrize("fails_at_once", [True, False])
def test_a_failed_settlement_is_paid_by_the_next(merchant, restaurant, fails_at_once):
    _, transfer = sell(merchant, restaurant, on_hold=False)
    merchant.switch(settlement_failure_rate=int(fails_at_once))
    for settlement in settle(merchant):
        if not fails_at_once:
            merchant.razorpay.fail_settlement(settlement["id"], merchant.now)

    assert [(item["status"], item["utr"]) for item in merchant.get("/v1/settlements")["items"]] == [("failed", None)]
    assert (merchant.get(transfer)["settlement_status"], rows_of(merchant)) == ("pending", [])
    merchant.switch(settlement_failure_rate=0)
    ours, theirs = settle(merchant)
    assert (ours["amount"], theirs["amount"]) == (12_714, 36_000)
    assert [row["settlement_id"] for row in rows_of(merchant)] == [ours["id"]] * 2


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("month=1", "year field is required"),
        ("year=27&month=1", "4 digits"),
        ("year=2027&month=13", "valid month"),
        ("year=2027&month=2&day=30", "valid day"),
        ("year=2027&month=2&count=1001", "greater than 1000"),
    ],
)
def test_a_bad_report_query_is_refused(merchant, query, complaint):
    assert complaint in merchant.refusal("GET", f"/v1/settlements/recon/combined?{query}")


def test_a_snapshot_keeps_keys_disputes_and_what_is_still_to_settle(merchant, restaurant):
    merchant.switch(daily_settlements=True)
    payout = ("POST", "/v1/transfers", {"account": restaurant, "amount": 500, "currency": "INR"})
    key = {"X-Transfer-Idempotency": "run-1"}
    payment_id, _ = sell(merchant, restaurant, on_hold=False)
    settle(merchant)
    sell(merchant, restaurant, on_hold=False)
    transfer = merchant.call(*payout, key)
    merchant.razorpay.open_dispute(payment_id, merchant.now)
    original, merchant.razorpay = merchant.razorpay, Razorpay.restore(merchant.config, merchant.razorpay.snapshot())

    assert merchant.call(*payout, key) == transfer
    wait_until(merchant, ist(31))
    assert merchant.records() | {"calls": None} == original.records(merchant.now) | {"calls": None}
    assert len(rows_of(merchant)) == 5
    assert "ongoing dispute" in merchant.refusal("POST", f"/v1/payments/{payment_id}/refund")
