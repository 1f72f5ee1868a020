import asyncio
import hmac
import json
import sys

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from splitroute_simulator import state_file
from splitroute_simulator.runtime import Runtime
from splitroute_simulator.server import create_app
from splitroute_stack.ports import free_port

ORDER = {"amount": 50_000, "currency": "INR"}

SERVE = """
import pathlib, sys
from splitroute_simulator.server import run
run(host="127.0.0.1", port=int(sys.argv[1]), key_id="rzp_test_example", key_secret="example_key_secret",
    webhook_url=sys.argv[2], webhook_secret="example_webhook_secret", state_file=pathlib.Path(sys.argv[3]))
"""


class Receiver:
    def __init__(self):
        self.url = None
        self.statuses = []
        self.received = asyncio.Queue()

    async def receive(self, request):
        self.received.put_nowait((request.headers, await request.read()))
        return web.Response(status=self.statuses.pop() if self.statuses else 200)


@pytest.fixture
async def receiver():
    receiver = Receiver()
    app = web.Application()
    app.router.add_post("/", receiver.receive)
    async with TestServer(app) as server:
        receiver.url = str(server.make_url("/"))
        yield receiver


@pytest.fixture
async def client(merchant, receiver):
    app = create_app(Runtime(merchant.razorpay, receiver.url))
    async with TestClient(TestServer(app), headers=merchant.authorization) as client:
        yield client


async def call(client, method, path, body=None, status=200):
    async with client.request(method, path, json=body) as response:
        assert response.status == status, await response.text()
        return await response.json()


async def test_a_paid_order_sends_signed_webhooks_and_repeats_a_refused_one(client, receiver):
    receiver.statuses = [429]
    order = await call(client, "POST", "/v1/orders", ORDER)
    checkout = await call(client, "POST", f"/simulator/orders/{order['id']}/pay")

    received = [await receiver.received.get() for _ in range(4)]

    assert set(checkout) == {"razorpay_order_id", "razorpay_payment_id", "razorpay_signature"}
    assert {json.loads(body)["event"] for _, body in received} == {
        "payment.authorized",
        "payment.captured",
        "order.paid",
    }
    assert received[3][0]["x-razorpay-event-id"] == received[0][0]["x-razorpay-event-id"]
    for headers, body in received:
        assert headers["X-Razorpay-Signature"] == hmac.digest(b"example_webhook_secret", body, "sha256").hex()


async def test_control_routes_change_the_simulation(client, restaurant):
    await call(client, "PATCH", "/simulator/switches", {"list_lag_s": 1e9})
    await call(client, "POST", "/simulator/faults", {"route": "*", "kind": "throttle", "rate": 1})
    await call(client, "POST", "/v1/orders", ORDER, status=429)
    await call(client, "DELETE", "/simulator/faults")
    await call(client, "POST", "/v1/orders", ORDER)
    await call(client, "PUT", "/simulator/balance", {"balance": 5})
    await call(client, "PUT", "/simulator/balance", {"balance": 7, "account": restaurant})
    await call(client, "POST", f"/simulator/accounts/{restaurant}/activation", {"status": "suspended"})

    assert (await call(client, "GET", "/v1/orders"))["count"] == 0
    await call(client, "POST", "/simulator/clock", {"advance_s": 5e9})
    assert (await call(client, "GET", "/v1/orders?expand%5B%5D=transfers"))["items"][0]["transfers"]["count"] == 0
    assert (await call(client, "GET", "/simulator/switches"))["list_lag_s"] == 1e9
    records = await call(client, "GET", "/simulator/records")
    assert (records["balance"], records["opening_balance"], records["calls"]["POST /v1/orders"]) == (5, 5, 2)
    assert (records["accounts"][0]["balance"], records["accounts"][0]["status"]) == (7, "suspended")


async def test_control_routes_dispute_adjust_and_settle(client):
    order = await call(client, "POST", "/v1/orders", ORDER)
    payment_id = (await call(client, "POST", f"/simulator/orders/{order['id']}/pay"))["razorpay_payment_id"]
    dispute = await call(client, "POST", f"/simulator/payments/{payment_id}/dispute", {"amount": 8000})
    await call(client, "POST", f"/simulator/disputes/{dispute['id']}/status", {"status": "lost"})
    await call(client, "POST", "/simulator/adjustments", {"amount": -820, "description": "Correction"})

    assert await call(client, "POST", "/simulator/settlements", {"due_only": True}) == []
    assert await call(client, "POST", "/simulator/settlements", {"reserve_paise": 10**9}) == []
    [settlement] = await call(client, "POST", "/simulator/settlements")
    assert (settlement["amount"], settlement["status"]) == (40_000, "processed")
    await call(client, "POST", f"/simulator/settlements/{settlement['id']}/fail")
    assert (await call(client, "GET", f"/v1/settlements/{settlement['id']}"))["status"] == "failed"


@pytest.mark.parametrize(
    ("method", "path", "body", "named"),
    [
        ("POST", "/simulator/disputes/nope/status", {"status": "open"}, "status"),
        ("POST", "/simulator/settlements", {"reserve_paise": -1}, "reserve_paise"),
        ("PATCH", "/simulator/switches", {"lag": 1, "speed": 2}, "lag, speed"),
        ("PATCH", "/simulator/switches", {"webhook_drop_rate": 2}, "webhook_drop_rate"),
        ("POST", "/simulator/faults", {"route": "POST /v1/order", "kind": "hang"}, "POST /v1/order"),
        ("POST", "/simulator/faults", {"route": "GET /v1/orders", "kind": "drop_hold"}, "drop_hold"),
        ("POST", "/simulator/clock", {"advance_s": -1}, "advance_s"),
        ("POST", "/simulator/orders/nope/pay", None, "nope"),
    ],
)
async def test_a_bad_control_call_is_refused_by_name(client, method, path, body, named):
    assert named in (await call(client, method, path, body, status=400))["error"]["description"]


async def test_state_survives_a_restart(tmp_path, merchant, receiver):
    async def create_order_in_new_process():
        port = free_port()
        arguments = (str(port), receiver.url, str(tmp_path / "simulator.json"))
        process = await asyncio.create_subprocess_exec(sys.executable, "-c", SERVE, *arguments)
        try:
            async with aiohttp.ClientSession(f"http://127.0.0.1:{port}", headers=merchant.authorization) as client:
                while process.returncode is None:
                    try:
                        await call(client, "GET", "/readyz")
                        break
                    except aiohttp.ClientConnectionError:
                        await asyncio.sleep(0.05)
                await call(client, "POST", "/v1/orders", ORDER)
                return [order["id"] for order in (await call(client, "GET", "/simulator/records"))["orders"]]
        finally:
            process.terminate()
            assert await process.wait() == 0

    (first,) = await create_order_in_new_process()
    kept, second = await create_order_in_new_process()

    assert kept == first != second


def test_a_damaged_state_file_stops_the_start(tmp_path, merchant):
    path = tmp_path / "simulator.json"
    path.write_text('{"clock_offset_s": 0, "snap')

    with pytest.raises(state_file.UnreadableStateFile, match=r"simulator\.json"):
        state_file.load(path, merchant.config, webhook_url="")
