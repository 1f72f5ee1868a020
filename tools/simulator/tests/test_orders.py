import pytest

from splitroute_simulator import Refusal

DAY_S = 86_400


@pytest.mark.parametrize(
    ("changes", "description"),
    [
        ({"amount": 99}, "The amount must be at least INR 1.00"),
        ({"amount": 1998.9999999999998}, "The amount must be an integer."),
        ({"amount": True}, "The amount must be an integer."),
        ({"amount": 10**12}, "Amount exceeds maximum amount allowed."),
        ({"colour": "red"}, "colour is/are not required and should not be sent"),
        ({"receipt": "r" * 41}, "receipt: the length must be no more than 40."),
        ({"notes": {str(n): n for n in range(16)}}, "Number of fields in notes should be less than or equal to 15"),
        ({"transfers": [{"amount": 100, "currency": "INR"}]}, "The transfers.0.account field is required."),
    ],
)
def test_a_bad_order_is_refused_and_not_stored(merchant, changes, description):
    assert merchant.refusal("POST", "/v1/orders", {"amount": 500, "currency": "INR"} | changes) == description
    assert merchant.records()["orders"] == []


@pytest.mark.parametrize(
    ("authorization", "description"),
    [
        ("", "Authentication failed"),
        ("Basic \u00e9", "Authentication failed"),
        ("Basic YTpi", "The api key provided is invalid"),
        ("Basic cnpwX3Rlc3RfZXhhbXBsZTpi", "The api secret provided is invalid"),
    ],
)
def test_wrong_credentials(merchant, authorization, description):
    assert merchant.refusal("GET", "/v1/orders", headers={"Authorization": authorization}, status=401) == description


def test_unknown_ids_and_paths_are_400s(merchant):
    assert merchant.refusal("GET", "/v1/orders/order_AAAAAAAAAAAAAA") == "The id provided does not exist"
    assert merchant.refusal("GET", "/v1/orders/12") == "12 is not a valid id"
    assert "URL was not found" in merchant.refusal("POST", "/v2/accounts/acc_AAAAAAAAAAAAAA/bank_accounts")


def test_transfers_are_an_array_on_creation_and_a_collection_when_expanded(merchant, restaurant):
    order = merchant.order(merchant.share(restaurant, 36_000))
    (created,) = order["transfers"]
    (expanded,) = merchant.get(f"/v1/orders/{order['id']}?expand[]=transfers")["transfers"]["items"]

    assert (created["status"], created["source"], order["notes"]) == ("created", order["id"], [])
    assert "fees" not in created
    assert (expanded["id"], expanded["fees"], expanded["tax"]) == (created["id"], 0, None)
    assert "transfers" not in merchant.get(f"/v1/orders/{order['id']}")


def test_a_repeated_receipt_is_refused_only_when_switched(merchant):
    assert merchant.order(receipt="R1")["id"] != merchant.order(receipt="R1")["id"]
    merchant.switch(unique_order_receipts=True)

    body = {"amount": 500, "currency": "INR", "receipt": "R1"}
    assert merchant.refusal("POST", "/v1/orders", body).startswith("Duplicate request.")


def test_lists_lag_and_page_newest_first(merchant):
    start = int(merchant.now)
    for number in range(13):
        merchant.wait(1)
        merchant.order(receipt=str(number))

    def receipts(query):
        return [int(order["receipt"]) for order in merchant.get(f"/v1/orders?{query}")["items"]]

    assert receipts("") == [10, 9, 8, 7, 6, 5, 4, 3, 2, 1]
    assert receipts("skip=9&count=5") == [1, 0]
    assert receipts(f"from={start + 3}&to={start + 5}") == [4, 3, 2]
    assert receipts("receipt=12") == []
    merchant.wait()
    assert receipts("receipt=12") == [12]
    assert merchant.refusal("GET", "/v1/orders?count=0") == "The count must be at least 1."
    assert merchant.refusal("GET", "/v1/orders?count=101") == "The count may not be greater than 100."
    assert merchant.refusal("GET", "/v1/refunds?count=101") == "The count must be no greater than 100."


def test_an_authorized_payment_waits_for_its_capture(merchant):
    unpaid, order = merchant.order(), merchant.order(payment={"capture": "manual"})
    capture = f"/v1/payments/{merchant.pay(order)}/capture"
    merchant.wait()

    assert [item["id"] for item in merchant.get("/v1/orders?authorized=1")["items"]] == [order["id"]]
    assert [item["id"] for item in merchant.get("/v1/orders?authorized=0")["items"]] == [unpaid["id"]]
    assert "must be equal" in merchant.refusal("POST", capture, {"amount": 100, "currency": "INR"})
    assert merchant.call("POST", capture, {"amount": 50_000, "currency": "INR"})["fee"] == 1180
    assert "already been" in merchant.refusal("POST", capture, {"amount": 50_000, "currency": "INR"})
    assert merchant.events() == ["payment.authorized", "payment.captured", "order.paid"]
    assert merchant.records()["pending_work"] == 0


def test_an_uncaptured_payment_is_returned_after_three_days(merchant):
    payment_id = merchant.pay(merchant.order(), outcome="authorized")
    merchant.wait(3 * DAY_S + 1)

    assert merchant.get(f"/v1/payments/{payment_id}")["status"] == "refunded"
    assert merchant.records()["balance"] == 10_000_000


def test_an_order_keeps_one_successful_payment(merchant):
    order = merchant.order()
    first, second = merchant.pay(order, outcome="failed"), merchant.pay(order, outcome="failed")

    assert merchant.razorpay.authorize_late(first, merchant.now)["status"] == "captured"
    assert merchant.razorpay.authorize_late(second, merchant.now)["status"] == "refunded"
    with pytest.raises(Refusal, match="already done"):
        merchant.pay(order)
    merchant.wait()
    assert merchant.get(f"/v1/orders/{order['id']}/payments")["count"] == 2


@pytest.mark.parametrize(
    ("mode", "notes"),
    [
        ("payer_wins", {"id": "forged", "zone": "north"}),
        ("order_wins", {"id": "ours", "zone": "north"}),
        ("payer_only", {"id": "forged"}),
    ],
)
def test_whose_notes_reach_the_payment(merchant, mode, notes):
    merchant.switch(payment_notes=mode)
    payment_id = merchant.pay(merchant.order(notes={"id": "ours", "zone": "north"}), notes={"id": "forged"})

    assert merchant.get(f"/v1/payments/{payment_id}")["notes"] == notes
