import asyncio
import json

import pytest

from integration.client import order_body
from integration.kafka import read_topic
from integration.webhooks import send_webhook
from splitroute_schemas import topics


async def test_create_order_answers_with_what_checkout_needs(cluster, client, order_id):
    await client.call("PUT", f"orders/{order_id}", order_body() | {"number": "ORD-2026-00000123"})

    answer = await client.call("POST", "payment/create-order", {"order_id": order_id, "amount_paise": 100})

    [made] = [o for o in (await client.records())["orders"] if o["notes"]["internal_order_id"] == order_id]
    assert (made["amount"], made["receipt"]) == (55_000, "ORD-2026-00000123")
    assert answer == {
        "razorpay_order_id": made["id"],
        "key_id": cluster.env["RAZORPAY_KEY_ID"],
        "amount_paise": 55_000,
        "amount_rupees": 550,
        "currency": "INR",
        "display": {
            "order_amount": 550,
            "wallet_deducted": 0,
            "payable_online": 550,
            "delivery_charge": 40,
            "handling_fee": 15,
            "tax": 25,
            "additional_charge": 5,
            "tips": 10,
        },
    }


async def test_concurrent_calls_to_two_replicas_get_one_razorpay_order(cluster, client, order_id):
    await client.call("PUT", f"orders/{order_id}", order_body())

    async with cluster.client(cluster.replicas["payments-api"][1]) as other:
        calls = [each.call("POST", "payment/create-order", {"order_id": order_id}) for each in [client, other] * 5]
        answers = await asyncio.gather(*calls)

    [made] = [o for o in (await client.records())["orders"] if o["notes"]["internal_order_id"] == order_id]
    assert {answer["razorpay_order_id"] for answer in answers} == {made["id"]}


async def test_a_valid_signature_leads_to_the_capture_when_no_webhook_comes(client, order_id):
    razorpay_order_id = await client.check_out(order_id)
    await client.get(f"orders/{order_id}", lambda order: order["razorpay_order_id"] and order["timeline"])
    await client.simulator("PATCH", "switches", {"webhooks_enabled": False})
    try:
        proof = await client.pay(razorpay_order_id)
        status, refusal = await client.request(
            "POST", "payment/verify-signature", json=proof | {"razorpay_signature": "0" * 64}
        )
        assert (status, refusal["errors"][0]["code"]) == (400, "INVALID_SIGNATURE")
        assert (await client.call("GET", f"orders/{order_id}"))["payment_status"] == "unpaid"

        verified = await client.call("POST", "payment/verify-signature", proof)

        assert verified == {"order_id": order_id, "order_status": "pending", "payment_status": "processing"}
        await client.get(f"orders/{order_id}", lambda order: order["payment_status"] == "paid_held")
    finally:
        await client.simulator("PATCH", "switches", {"webhooks_enabled": True})
    await client.deliver(order_id)


@pytest.mark.parametrize("notes", ["empty", "another order", "no such order"])
async def test_a_capture_with_useless_notes_finds_its_order_through_the_ledger(cluster, client, order_id, notes):
    """Razorpay's `order.paid` carries our own notes, so the test sends the payment's event alone."""
    bystander = f"{order_id}-bystander"
    await client.check_out(bystander)
    razorpay_order_id = await client.check_out(order_id)
    forged = {"another order": {"internal_order_id": bystander}, "no such order": {"internal_order_id": "nobody"}}
    await client.simulator("PATCH", "switches", {"webhooks_enabled": False})
    try:
        payment_id = (await client.pay(razorpay_order_id))["razorpay_payment_id"]
        [payment] = [payment for payment in (await client.records())["payments"] if payment["id"] == payment_id]
        entity = payment | {"notes": forged.get(notes, [])}
        body = json.dumps({"event": "payment.captured", "payload": {"payment": {"entity": entity}}}).encode()

        assert (await send_webhook(client.http, cluster, body))[0] == 200

        order = await client.get(f"orders/{order_id}", lambda order: order["payment_status"] == "paid_held")
    finally:
        await client.simulator("PATCH", "switches", {"webhooks_enabled": True})
    assert order["razorpay_payment_id"] == payment_id
    assert any(payment_id.encode() in stray.value() for stray in read_topic(cluster.settings, topics.STRAYS))
    assert (await client.call("GET", f"orders/{bystander}"))["payment_status"] == "unpaid"
    assert (await client.request("GET", "orders/nobody"))[0] == 404
    await client.deliver(order_id)
