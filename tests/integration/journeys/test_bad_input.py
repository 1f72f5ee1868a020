import asyncio
import hmac
import json

import pytest

from integration.client import REFERENCE, order_body
from integration.cluster import WEBHOOK_PATH
from integration.kafka import read_topic
from integration.waiting import eventually
from integration.webhooks import send_webhook
from splitroute_common.keyring import Keyring
from splitroute_common.settings import EncryptionSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder
from splitroute_schemas.news import ArchivedWebhook

BAD_ORDERS = {
    "a float": (order_body(REFERENCE | {"food": 455.5}), 422, "INVALID_FIELD", "amounts.food"),
    "a negative amount": (order_body(REFERENCE | {"tip": -1}), 422, "INVALID_FIELD", "amounts.tip"),
    "another total": (
        order_body() | {"expected_total_paise": 55_001},
        422,
        "AMOUNTS_DO_NOT_ADD_UP",
        "expected_total_paise",
    ),
    "too much from the wallet": (
        order_body(REFERENCE | {"wallet": 55_001}),
        422,
        "AMOUNTS_DO_NOT_ADD_UP",
        "amounts.wallet",
    ),
    "an unknown payee": (order_body(restaurant="nobody"), 422, "PAYEE_NOT_FOUND", "restaurant_id"),
    "broken JSON": ('{"customer_id": ', 400, "INVALID_JSON", None),
    "an oversized body": (order_body() | {"zone": "z" * 70_000}, 413, "BODY_TOO_LARGE", None),
}


def archive(cluster):
    messages = read_topic(cluster.settings, topics.WEBHOOK_ARCHIVE)
    return {(kept := Decoder(ArchivedWebhook).decode(message.value())).event_id: kept for message in messages}


@pytest.mark.parametrize(("body", "status", "code", "field"), BAD_ORDERS.values(), ids=BAD_ORDERS)
async def test_a_bad_order_is_refused_and_changes_nothing(client, order_id, body, status, code, field):
    existing, new = f"orders/{order_id}", f"orders/{order_id}-new"
    placed = await client.call("PUT", existing, order_body())

    for path in (existing, new):
        answered, answer = await client.request("PUT", path, data=body if isinstance(body, str) else json.dumps(body))
        assert (answered, answer["errors"][0]["code"], answer["errors"][0]["field"]) == (status, code, field)

    assert (await client.request("GET", new))[0] == 404
    # The engine answers a repeat itself, so this sees a change that the ledger has yet to show.
    assert await client.call("PUT", existing, order_body()) == placed


async def test_a_capture_under_a_wrong_signature_is_refused_and_not_kept(cluster, client, order_id):
    payment = {
        "id": "pay_00000000000001",
        "order_id": await client.check_out(order_id),
        "amount": 55_000,
        "currency": "INR",
        "status": "captured",
        "captured": True,
        "notes": {"internal_order_id": order_id},
    }
    body = json.dumps({"event": "payment.captured", "payload": {"payment": {"entity": payment}}}).encode()

    status, _ = await send_webhook(client.http, cluster, body, event_id=order_id, secret="another secret")

    assert status == 400
    assert (await client.call("PUT", f"orders/{order_id}", order_body()))["payment_status"] == "unpaid"
    assert order_id not in archive(cluster)


@pytest.mark.parametrize("body", [b"\xff not JSON", b"[]", b'{"event": "payment.captured", "payload": 7}'])
async def test_signed_nonsense_is_accepted_archived_and_reported(cluster, client, order_id, body):
    status, answer = await send_webhook(client.http, cluster, body, event_id=order_id)

    assert (status, answer["data"]) == (200, {"accepted": True, "event": "unknown", "handled": False})
    keyring = Keyring(EncryptionSettings(encryption_keys=cluster.env["SPLITROUTE_ENCRYPTION_KEYS"]))
    assert keyring.open(archive(cluster)[order_id].sealed_body, order_id) == body
    await eventually(client.alerts, lambda alerts: any(order_id in alert["message"] for alert in alerts))


async def test_a_signature_covers_the_exact_bytes_which_are_kept_unchanged(cluster, client, order_id):
    body = rb'{ "event" :"invoice.paid",   "payload": {"dish":"1\/2 plate"} }'
    signature = hmac.digest(cluster.env["RAZORPAY_WEBHOOK_SECRET"].encode(), body, "sha256").hex()
    signed, url = {"X-Razorpay-Signature": signature}, cluster.ingress.url + WEBHOOK_PATH
    sendings = {"exact": (body, signed), "changed": (body.replace(b"2", b"3"), signed), "unsigned": (body, {})}

    statuses = []
    for name, (sent, headers) in sendings.items():
        async with client.http.post(url, data=sent, headers=headers | {"X-Razorpay-Event-Id": order_id + name}) as r:
            statuses.append(r.status)

    assert statuses == [200, 400, 400]
    keyring = Keyring(EncryptionSettings(encryption_keys=cluster.env["SPLITROUTE_ENCRYPTION_KEYS"]))
    kept = {id_: keyring.open(each.sealed_body, id_) for id_, each in archive(cluster).items() if order_id in id_}
    assert kept == {f"{order_id}exact": body}


async def test_a_capture_with_no_amount_is_kept_with_a_reason_and_holds_up_no_other(cluster, client, order_id):
    razorpay_order_id = await client.check_out(order_id)
    payment = {
        "id": "pay_00000000000002",
        "order_id": razorpay_order_id,
        "currency": "INR",
        "status": "captured",
        "captured": True,
        "notes": {"internal_order_id": order_id},
    }
    body = json.dumps({"event": "payment.captured", "payload": {"payment": {"entity": payment}}}).encode()

    async def capture(other_id):
        await client.pay(await client.check_out(other_id))
        await client.call("POST", f"orders/{other_id}/accept")  # refused until the capture is known

    status, _ = await send_webhook(client.http, cluster, body, event_id=order_id)
    await asyncio.gather(*(capture(f"{order_id}-{number}") for number in range(100)))

    assert status == 200
    assert "amount" in archive(cluster)[order_id].problem
    await eventually(client.alerts, lambda alerts: any(order_id in alert["message"] for alert in alerts))
    assert (await client.call("PUT", f"orders/{order_id}", order_body()))["payment_status"] == "unpaid"
    await client.pay(razorpay_order_id)
    await client.deliver(order_id)
