"""The platform's side of the API. It never repeats a command that was answered 200, so a lost one stays lost."""

import asyncio
import time
from urllib.parse import quote

from integration.waiting import PATIENCE_S, eventually

REFERENCE = {"food": 45_500, "delivery": 4000, "tip": 1000, "handling_fee": 1500, "tax": 2500, "additional_charge": 500}


class Refused(Exception):
    def __init__(self, request, status, code):
        super().__init__(f"{request} answered {status} {code}")
        self.code = code


def payee_body(key, pan="AAAPA0000A", account_number="000123456789"):
    name = f"Example {key.replace('/', ' ')}"
    return {
        "name": name,
        "email": f"{key.replace('/', '.')}@example.com",
        "phone": "9000000000",
        "pan": pan,
        "address": {"street": "1 Example Road", "city": "Bengaluru", "state": "Karnataka", "postal_code": "560001"},
        "bank": {"account_number": account_number, "ifsc": "HDFC0000001", "beneficiary_name": name},
    }


def order_body(amounts=REFERENCE, restaurant="r1"):
    return {"customer_id": "c1", "restaurant_id": restaurant, "payment_method": "online", "amounts": amounts}


class Client:
    patience_s = PATIENCE_S

    def __init__(self, http, api_url, simulator_url, api_key):
        self.http = http
        self.api_url = api_url
        self._simulator_url = simulator_url
        self._headers = {"Authorization": f"Bearer {api_key}"}

    async def request(self, method, path, **options):
        """One attempt. Returns the status and the whole answer."""
        url = f"{self.api_url}/api/v1/{path}"
        async with self.http.request(method, url, headers=self._headers, **options) as response:
            return response.status, await response.json()

    async def call(self, method, path, body=None):
        """Returns `data`. Repeats only what was not answered, or came ahead of the capture's webhook."""
        began = time.monotonic()
        while True:
            status, answer = await self.request(method, path, json=body)
            if status in (200, 202):
                return answer["data"]
            code, waited_s = answer["errors"][0]["code"], time.monotonic() - began
            if (status != 503 and code != "NOT_PAID") or waited_s > self.patience_s:
                raise Refused(f"{method} {path}", status, code)
            await asyncio.sleep(self.pause_s(waited_s))

    def pause_s(self, waited_s):
        return 0.3

    async def get(self, path, until=bool):
        return await eventually(lambda: self.call("GET", path), until, self.patience_s, self.pause_s)

    async def once_held(self, path):
        """Waits until the ledger shows the restaurant's transfer processed. Until then the order changes by itself."""
        await self.get(path, lambda order: "transfer_processed" in [event["name"] for event in order["timeline"] or ()])

    async def onboard(self, key, **details):
        """Returns the payee's Razorpay account id."""
        await self.call("PUT", key, payee_body(key, **details))
        return (await self.get(key, lambda payee: payee["account"]["status"] == "active"))["account"]["id"]

    async def check_out(self, order_id, amounts=REFERENCE, restaurant="r1"):
        """Places the order and confirms its wallet part. Returns the Razorpay order's id, if it needs one."""
        order = await self.call("PUT", f"orders/{order_id}", order_body(amounts, restaurant))
        if wallet_paise := amounts.get("wallet"):
            await self.call("POST", f"orders/{order_id}/wallet-debit/confirm", {"amount_paise": wallet_paise})
        if not order["online_payable_paise"]:
            return None
        return (await self.call("POST", "payment/create-order", {"order_id": order_id}))["razorpay_order_id"]

    async def pay(self, razorpay_order_id, **options):
        return await self.simulator("POST", f"orders/{razorpay_order_id}/pay", options)

    async def deliver(self, order_id, driver="d1"):
        """Returns the order once the ledger shows it paid."""
        path = f"orders/{order_id}"
        await self.call("POST", f"{path}/accept")
        await self.call("POST", f"{path}/assign-driver", {"driver_id": driver})
        await self.call("POST", f"{path}/picked-up")
        await self.call("POST", f"{path}/delivered")
        return await self.get(path, lambda order: order["payment_status"] == "paid" and order["timeline"])

    async def balances(self):
        books = await self.call("GET", "books/trial-balance")
        assert books["balanced"]
        return {line["account"]: line["balance_paise"] for line in books["accounts"]}

    async def alerts(self):
        page = await self.call("GET", "alerts?limit=1000")
        alerts = page["alerts"]
        while page["next_cursor"]:
            page = await self.call("GET", f"alerts?limit=1000&cursor={quote(page['next_cursor'])}")
            alerts += page["alerts"]
        return alerts

    async def records(self):
        return await self.simulator("GET", "records")

    async def simulator(self, method, path, body=None):
        async with self.http.request(method, f"{self._simulator_url}/simulator/{path}", json=body) as response:
            assert response.status == 200, await response.text()
            return await response.json()
