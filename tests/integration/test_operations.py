"""Settings, admins' actions, moving in and commands over Kafka, on an installation of their own."""

import asyncio
import base64
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from integration.client import REFERENCE, Refused, order_body, payee_body
from integration.cluster import Cluster, unscheduled
from integration.kafka import read_topic, write_record
from integration.waiting import eventually
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.events import CommandResult, PlatformCommand

SECRET = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


class WalletHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        self.server.received.append((dict(self.headers), body))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def wallet():
    """The platform's wallet service, which answers with its `status`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), WalletHandler) as server:
        server.status, server.received = 204, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def cluster(install, tmp_path_factory, wallet):
    cluster = Cluster(tmp_path_factory.mktemp("operations"), install() | unscheduled())
    cluster.add("payments-api", SPLITROUTE_BANK_CHANGE_WAIT_HOURS="0")
    callback = f"http://127.0.0.1:{wallet.server_port}/credits"
    cluster.add("refund-agent", SPLITROUTE_WALLET_CALLBACK_URL=callback, SPLITROUTE_WEBHOOK_SECRET=SECRET)
    cluster.add_missing(("split-engine", "transfer-agent", "ledger"))
    with cluster.running("restaurants/r1", "drivers/d1"):
        yield cluster


@pytest.fixture
async def client(cluster):
    async with cluster.client() as client:
        yield client


@pytest.fixture
async def finance(cluster, client):
    return await cluster.staff(client, "finance")


async def paid_order(client, order_id, amounts=REFERENCE):
    await client.pay(await client.check_out(order_id, amounts))
    return await reaches(client, order_id, "paid_held")


async def reaches(client, order_id, payment_status):
    return await client.get(f"orders/{order_id}", lambda o: o["payment_status"] == payment_status and o["timeline"])


async def order_whose_refund_failed(client, order_id):
    await paid_order(client, order_id)
    fault = {
        "route": "POST /v1/payments/{id}/refund",
        "kind": "refuse",
        "description": "The bank is not taking refunds",
    }
    await client.simulator("POST", "faults", fault)
    await client.call("POST", f"orders/{order_id}/reject", {"reason": "Out of stock"})
    await reaches(client, order_id, "refund_failed")


async def gateway_refunds(client, order):
    refunds = (await client.records())["refunds"]
    return [refund["amount"] for refund in refunds if refund["payment_id"] == order["razorpay_payment_id"]]


def details_of(order, name):
    [event] = [event for event in order["timeline"] if event["name"] == name]
    return event["details"]


async def test_a_zones_slabs_set_the_fee_until_they_are_removed(cluster, client):
    async def fee(zone, **amounts):
        body = order_body({"food": 10_000, "packaging": 20} | amounts) | {"zone": zone}
        return (await client.call("PUT", f"orders/fee-{secrets.token_hex(4)}", body))["amounts"]["handling_fee"]

    south = [{"from_paise": 0, "to_paise": 10_020, "flat_paise": 900}, {"from_paise": 10_020, "percent": 2.5}]
    assert await fee("South Delhi") == 0

    await client.call("PUT", "settings/fee-slabs", {"slabs": [{"from_paise": 0, "flat_paise": 500}]})
    await client.call("PUT", "settings/fee-slabs/South Delhi", {"slabs": south})

    assert [await fee("SOUTH  delhi"), await fee("South Delhi", packaging=19), await fee("North")] == [251, 900, 500]
    assert await fee("South Delhi", handling_fee=1) == 1
    log = cluster.replicas["payments-api"][0].log.read_text().splitlines()
    change = json.loads([line for line in log if "setting_put" in line][-1])
    assert (change["setting"], len(change["after"]["slabs"])) == ("fee-slabs/southdelhi", 2)
    assert change["admin"] == "platform"

    assert (await client.call("PUT", "settings/fee-slabs/south delhi", {"slabs": []}))["zones"] == {}
    assert await fee("South Delhi") == 500


async def test_the_switch_acts_at_once_and_the_backfill_answers_for_earlier_orders(client, finance):
    await paid_order(client, "unanswered")
    assert (await client.call("GET", "settings/confirmation"))["enabled"]
    with pytest.raises(Refused, match="409 NOT_ACCEPTED"):
        await client.call("POST", "orders/unanswered/picked-up")

    await client.call("PUT", "settings/confirmation", {"feature_enabled_from": None})
    await client.call("POST", "orders/unanswered/picked-up")
    await reaches(client, "unanswered", "partially_released")

    await client.call("PUT", "settings/confirmation", {"feature_enabled_from": "now"})
    counts = await finance.call("POST", "admin/confirmations/backfill")

    assert counts == {"found": 1, "backfilled": 1, "skipped": 0, "next_cursor": None}
    order = await client.get("orders/unanswered", lambda order: order["answer"] == "yes")
    assert (order["answer_reason"], order["answered_at"]) == ("backfilled", order["paid_at"])
    assert (await finance.call("POST", "admin/confirmations/backfill"))["found"] == 0


async def test_a_failed_refund_is_retried_and_paid_once(client, finance):
    await order_whose_refund_failed(client, "retried")

    for _ in range(2):
        await finance.call("POST", "admin/order/retry-refund/retried")

    order = await reaches(client, "retried", "refunded")
    assert await gateway_refunds(client, order) == [55_000]
    assert details_of(order, "admin_retry_refund")["admin"] == "finance"


async def test_a_failed_refund_is_closed_by_hand(cluster, client, finance):
    await order_whose_refund_failed(client, "by-hand")

    support, path = await cluster.staff(client, "support"), "admin/order/mark-manually-refunded/by-hand"
    short = await support.call("POST", path, {"notes": "NEFT 41", "amount_paise": 54_999})
    with pytest.raises(Refused, match="409 AMOUNT_CHANGED"):
        await finance.call("POST", f"admin/approvals/{short['id']}/approve")

    approval = await support.call("POST", path, {"notes": "NEFT 42", "amount_paise": 55_000})
    assert (await finance.call("POST", f"admin/approvals/{approval['id']}/approve"))["status"] == "done"

    order = await reaches(client, "by-hand", "refunded")
    assert [refund["status"] for refund in order["refunds"]] == ["manually_refunded"]
    details = details_of(order, "admin_manual_refund")
    assert (details["notes"], details["admin"], details["approved_by"]) == ("NEFT 42", "support", "finance")
    assert await gateway_refunds(client, order) == []


async def test_a_new_bank_account_needs_a_second_person(cluster, client, finance):
    async def bank_at_gateway():
        [account] = [account for account in (await client.records())["accounts"] if account["id"] == account_id]
        return account["settlements"]["account_number"]

    key = "drivers/moving"
    account_id = await client.onboard(key)

    requester = await cluster.staff(client, "finance", "requester")
    moved = await requester.call("PUT", key, payee_body(key, account_number="000111110042"))

    assert (moved["bank_change"], moved["account"]["bank_last4"]) == ("requested", "6789")
    with pytest.raises(Refused, match="403 SECOND_PERSON_NEEDED"):
        await requester.call("POST", f"{key}/bank-change/approve", {"bank_last4": "0042"})
    assert await bank_at_gateway() == "000123456789"

    await finance.call("POST", f"{key}/bank-change/approve", {"bank_last4": "0042"})

    await client.get(key, lambda payee: (payee["bank_change"], payee["account"]["bank_last4"]) == (None, "0042"))
    assert await bank_at_gateway() == "000111110042"


async def test_another_systems_order_raises_no_alert_and_can_be_adopted(cluster, client):
    async def unmatched():
        webhooks = (await client.call("GET", "webhooks/unmatched"))["webhooks"]
        return [webhook for webhook in webhooks if gateway_id in webhook["gateway_ids"]]

    account_id = (await client.call("GET", "restaurants/r1"))["account"]["id"]
    transfer = {"account": account_id, "amount": 45_500, "currency": "INR", "on_hold": True}
    theirs = {"amount": 55_000, "currency": "INR", "notes": {"internal_order_id": "old"}, "transfers": [transfer]}
    key = base64.b64encode(f"{cluster.env['RAZORPAY_KEY_ID']}:{cluster.env['RAZORPAY_KEY_SECRET']}".encode()).decode()
    url = f"{cluster.simulator.url}/v1/orders"
    async with client.http.post(url, json=theirs, headers={"Authorization": f"Basic {key}"}) as response:
        gateway_id = (await response.json())["id"]
    alerts_before = await client.alerts()

    await client.pay(gateway_id)

    events = {"payment.captured", "order.paid", "transfer.processed"}
    held = await eventually(unmatched, lambda webhooks: events <= {webhook["event"] for webhook in webhooks})
    assert {webhook["foreign"] for webhook in held} == {True}

    adoption = order_body() | {"razorpay_order_id": gateway_id, "status": "pending"}
    await client.call("POST", "orders/old/adopt", adoption)
    with pytest.raises(Refused, match="409 ADOPTION_MISMATCH"):
        await client.call("POST", "orders/other/adopt", adoption)
    order = await client.deliver("old")

    sources = (gateway_id, order["razorpay_payment_id"])
    transfers = [t for t in (await client.records())["transfers"] if t["source"] in sources]
    assert sorted((t["amount"], t["on_hold"]) for t in transfers) == [(5000, False), (45_500, False)]
    await eventually(unmatched, lambda webhooks: not webhooks)
    assert await client.alerts() == alerts_before


async def test_kafka_commands_may_come_early_twice_or_wrong(cluster, client):
    def send(command_id, action, body=None):
        command = PlatformCommand(id=command_id, order_id="queued", action=action, body=json.dumps(body or {}))
        write_record(cluster.settings, topics.PLATFORM_COMMANDS, "queued", encode(command))

    async def results():
        by_id = {}
        for message in await asyncio.to_thread(read_topic, cluster.settings, topics.COMMAND_RESULTS):
            result = Decoder(CommandResult).decode(message.value())
            by_id.setdefault(result.id, []).append(result.code if result.outcome == "refused" else result.outcome)
        return by_id

    send("place", "place", order_body())
    send("deliver", "delivered")
    write_record(cluster.settings, topics.PLATFORM_COMMANDS, "queued", b"not Avro")
    send("stranger", "assign-driver", {"driver_id": "nobody"})
    for _ in range(2):
        send("assign", "assign-driver", {"driver_id": "d1"})
    send("accept", "accept")
    await eventually(results, lambda by_id: "accept" in by_id)

    await client.pay((await client.call("POST", "payment/create-order", {"order_id": "queued"}))["razorpay_order_id"])
    await reaches(client, "queued", "paid")
    send("cancel", "cancel", {"by": "admin", "reason": "Too late"})

    assert await eventually(results, lambda by_id: "cancel" in by_id) == {
        "place": ["applied"],
        "deliver": ["waiting", "applied"],
        "": ["UNREADABLE_RECORD"],
        "stranger": ["PAYEE_NOT_FOUND"],
        "assign": ["applied"],
        "accept": ["waiting", "applied"],
        "cancel": ["CANCEL_AFTER_PICKUP"],
    }


async def test_a_wallet_credit_by_signed_callback_counts_only_after_a_2xx(cluster, client, wallet):
    async def callbacks():
        return len(wallet.received)

    wallet.status = 500
    await paid_order(client, "credited", REFERENCE | {"wallet": 10_000})
    rejection = ("POST", "orders/credited/reject", {"reason": "Out of stock"})
    await client.call(*rejection)

    await eventually(callbacks, lambda count: count >= 2)
    # The engine answers a repeat itself, so this cannot be a lagging ledger's view.
    assert [credit["credited_at"] for credit in (await client.call(*rejection))["wallet_credits"]] == [None]

    wallet.status = 204

    await client.get("orders/credited", lambda order: any(c["credited_at"] for c in order["wallet_credits"]))
    credits = [Webhook(SECRET).verify(body, headers)["data"] for headers, body in wallet.received]
    assert {(c["credit_id"], c["amount_paise"]) for c in credits} == {("credited:promotional", 10_000)}
    assert len({headers["webhook-id"] for headers, _ in wallet.received}) == 1
    assert read_topic(cluster.settings, topics.WALLET_CREDITS) == []
