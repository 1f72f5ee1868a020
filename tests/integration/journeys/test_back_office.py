"""Support at work, on every real service."""

import asyncio

import pytest

from integration.kafka import write_record
from integration.waiting import eventually
from splitroute_schemas import topics


@pytest.fixture
async def admin(cluster, client):
    return await cluster.staff(client, "admin")


def actions_on(page):
    return {action["name"]: action for action in page["actions"]}


def lines_of(page, kind):
    return [(line["name"], line["outcome"]) for line in page["timeline"] if line["kind"] == kind]


async def take(staff, action, choice=0, **typed):
    return await staff.call("POST", action["path"].removeprefix("/api/v1/"), action["choices"][choice]["body"] | typed)


async def test_an_order_is_found_canceled_and_its_failed_refund_retried(cluster, client, admin, order_id):
    path = f"operations/orders/{order_id}"
    payment_id = (await client.pay(await client.check_out(order_id)))["razorpay_payment_id"]
    await client.once_held(f"orders/{order_id}")
    page = await admin.get(path, lambda page: page["actions"])
    found = await admin.call("POST", "operations/search", {"q": f" {payment_id[4:].upper()} "})
    assert [order["id"] for order in found["orders"]] == [order_id]
    assert set(actions_on(page)) == {"cancel", "refund_part"}
    assert "₹550.00 will be refunded to the customer" in page["actions"][0]["choices"][0]["preview"]["sentences"]
    assert (await (await cluster.staff(client, "viewer")).call("GET", path))["actions"] == []

    await client.simulator("POST", "faults", {"route": "POST /v1/payments/{id}/refund", "kind": "refuse"})
    await take(admin, actions_on(page)["cancel"], reason="Asked")
    page = await admin.get(path, lambda page: page["attention"] and "retry_refund" in actions_on(page))
    assert set(actions_on(page)) == {"retry_refund", "refund_by_hand", "compensate"}
    retried = await admin.call("POST", "operations/attention/retry?kind=refund_failed")
    assert {"id": page["attention"][0]["id"], "outcome": "retried", "code": None, "message": None} in retried["results"]

    await admin.get(path, lambda page: page["order"]["payment_status"] == "refunded" and not page["attention"])
    page = await admin.get(path, lambda page: "RetryRefund" in dict(lines_of(page, "command")))
    assert lines_of(page, "audit") == [("order.cancel", "done"), ("attention.retry", "done")]
    assert [name for name, _ in lines_of(page, "command")] == ["PlaceOrder", "StartCheckout", "Cancel", "RetryRefund"]
    assert ("CreateRefund", "refused") in lines_of(page, "call")
    assert sum(posting["amount_paise"] for posting in page["postings"]) == 0

    webhook = next(line for line in page["timeline"] if line["name"] == "payment.captured")
    replayed = await admin.call("POST", f"operations/webhooks/{webhook['reference']}/replay")
    assert (replayed["event"], replayed["order_id"]) == ("payment.captured", order_id)
    await admin.get(
        path, lambda page: any(line["name"] == "payment.captured" and line["times"] > 1 for line in page["timeline"])
    )
    body = {"received_at": webhook["at"]}
    assert (await admin.request("POST", "operations/webhooks/unknown/replay", json=body))[0] == 404


async def test_a_pause_holds_releases_back_until_it_ends(client, admin, order_id):
    path, sweep = f"operations/orders/{order_id}", "operations/sweeps/sweep-transfer-releases"
    await admin.call("PUT", "operations/pauses/releases", {"paused": True, "reason": "Checking"})
    try:
        await client.pay(await client.check_out(order_id))
        await client.call("POST", f"orders/{order_id}/accept")
        await admin.get(path, lambda page: page["order"]["answer"])
        await admin.call("POST", "operations/sweeps/cancel-unanswered-orders")
        await client.call("POST", f"orders/{order_id}/assign-driver", {"driver_id": "d1"})
        await client.call("POST", f"orders/{order_id}/picked-up")
        page = await admin.get(
            path, lambda page: ("ReleaseTransfer", "paused") in lines_of(page, "call") and page["actions"]
        )
        swept = await eventually(lambda: admin.call("POST", sweep), lambda swept: swept["found"])
        assert (swept["prodded"], page["attention"]) == (swept["found"], [])
        assert (page["order"]["payment_status"], "close_undelivered" in actions_on(page)) == ("paid_held", True)
        assert [pause["paused"] for pause in (await admin.call("GET", "operations/lanes"))["pauses"]] == [True, False]
    finally:
        await admin.call("PUT", "operations/pauses/releases", {"paused": False, "reason": "Checked"})

    await admin.get(path, lambda page: page["order"]["payment_status"] == "partially_released")
    await client.call("POST", f"orders/{order_id}/delivered")
    await admin.get(path, lambda page: page["order"]["payment_status"] == "paid")
    assert (await admin.call("POST", "operations/sweeps/sweep-webhooks"))["queued"] == 0


async def test_a_parked_order_offers_only_to_resume(cluster, client, admin, order_id):
    path = f"operations/orders/{order_id}"
    await client.check_out(order_id)
    await client.get(f"orders/{order_id}", lambda order: order["timeline"])
    await asyncio.to_thread(write_record, cluster.settings, topics.INBOX, order_id, b"not Avro")
    await admin.get("operations/attention?kind=input_parked", lambda queue: order_id in str(queue["items"]))
    [resume] = (await admin.call("GET", path))["actions"]

    await take(admin, resume)
    page = await admin.get(path, lambda page: ("Resume", "failed") in lines_of(page, "command"))
    assert [item["kind"] for item in page["attention"]] == ["input_parked"]

    await take(admin, resume, choice=1)
    await admin.get(path, lambda page: not page["attention"] and "cancel" in actions_on(page))
