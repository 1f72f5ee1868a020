import base64
import json

import pytest

from splitroute_simulator import Attempt, Config, Fault, Razorpay, Request

CONFIG = Config(key_id="rzp_test_example", key_secret="example_key_secret", webhook_secret="example_webhook_secret")
AUTHORIZATION = {"Authorization": "Basic " + base64.b64encode(b"rzp_test_example:example_key_secret").decode()}


class Merchant:
    """Drives the core on a virtual clock, as a marketplace would."""

    config = CONFIG
    authorization = AUTHORIZATION

    def __init__(self, seed=1):
        self.razorpay = Razorpay(CONFIG, seed)
        self.now = 1_800_000_000.0

    def send(self, method, target, body=None, headers=None):
        encoded = b"" if body is None else json.dumps(body).encode()
        return self.razorpay.handle(Request(method, target, AUTHORIZATION | (headers or {}), encoded), self.now)

    def call(self, method, target, body=None, headers=None):
        response = self.send(method, target, body, headers)
        assert response.status == 200, response.body
        return json.loads(response.body)

    def get(self, target):
        return self.call("GET", target)

    def refusal(self, method, target, body=None, headers=None, status=400):
        response = self.send(method, target, body, headers)
        assert response.status == status, response.body
        return json.loads(response.body)["error"]["description"]

    def wait(self, seconds=3):
        self.now += seconds
        self.razorpay.advance(self.now)

    def switch(self, **changes):
        self.razorpay.set_switches(changes)

    def fault(self, route, kind, **options):
        self.razorpay.add_fault(Fault(route=route, kind=kind, **options))

    def records(self):
        return self.razorpay.records(self.now)

    def events(self):
        deliveries = self.razorpay.take_webhooks(self.now)
        for delivery in deliveries:
            self.razorpay.acknowledge(delivery, self.now, delivered=True)
        return [delivery.event for delivery in deliveries]

    def account_body(self, email="kitchen@example.com", **changes):
        address = {
            "street1": "1 Example Road",
            "street2": "Example Layout",
            "city": "Bengaluru",
            "state": "KARNATAKA",
            "postal_code": "560001",
            "country": "IN",
        }
        return {
            "type": "route",
            "email": email,
            "phone": "9000000001",
            "legal_business_name": "Example Kitchen",
            "business_type": "individual",
            "profile": {"category": "food", "subcategory": "restaurant", "addresses": {"registered": address}},
        } | changes

    def stakeholder_body(self, pan="AAAPA0000A"):
        return {"name": "Example Owner", "email": "owner@example.com", "kyc": {"pan": pan}}

    def bank_body(self, **changes):
        bank = {"account_number": "000011112222", "ifsc_code": "HDFC0000001", "beneficiary_name": "Example Kitchen"}
        return {"settlements": bank | changes, "tnc_accepted": True}

    def request_product(self, email="kitchen@example.com"):
        """The first three onboarding calls. Returns the account's id and the product's path."""
        account_id = self.call("POST", "/v2/accounts", self.account_body(email))["id"]
        self.call("POST", f"/v2/accounts/{account_id}/stakeholders", self.stakeholder_body())
        products = f"/v2/accounts/{account_id}/products"
        product = self.call("POST", products, {"product_name": "route", "tnc_accepted": True})
        return account_id, f"{products}/{product['id']}"

    def onboard(self, email):
        account_id, product = self.request_product(email)
        self.call("PATCH", product, self.bank_body())
        self.wait()
        self.events()
        return account_id

    def share(self, account_id, amount, **changes):
        return {"account": account_id, "amount": amount, "currency": "INR", "on_hold": True} | changes

    def order(self, *shares, **changes):
        return self.call("POST", "/v1/orders", {"amount": 50_000, "currency": "INR", "transfers": shares} | changes)

    def pay(self, order, **attempt):
        return self.razorpay.pay(order["id"], self.now, Attempt(**attempt)).razorpay_payment_id

    def transfer(self, payment_id, share):
        return self.call("POST", f"/v1/payments/{payment_id}/transfers", {"transfers": [share]})["items"][0]

    def transfer_statuses(self):
        return [transfer["status"] for transfer in self.records()["transfers"]]


@pytest.fixture
def new_merchant():
    return Merchant


@pytest.fixture
def merchant():
    """After every test, the balance must follow from the records."""
    merchant = Merchant()
    yield merchant
    records = merchant.records()
    assert records["balance"] == (
        records["opening_balance"]
        + sum(payment["amount"] - payment["fee"] for payment in records["payments"] if payment["captured"])
        - sum(transfer["amount"] + transfer["fees"] for transfer in records["transfers"] if transfer["processed_at"])
        + sum(reversal["amount"] for reversal in records["reversals"])
        - sum(refund["amount"] for refund in records["refunds"] if refund["status"] != "failed")
        - sum(records["refund_fees"].values())
        - sum(dispute["amount_deducted"] for dispute in records["disputes"])
        + sum(adjustment["amount"] for adjustment in records["adjustments"])
        - sum(settlement["amount"] for settlement in records["settlements"] if settlement["status"] != "failed")
    )


@pytest.fixture
def restaurant(merchant):
    return merchant.onboard("restaurant@example.com")


@pytest.fixture
def driver(merchant):
    return merchant.onboard("driver@example.com")
