"""What the platform and an operator can see: the timeline, webhooks, logs, probes and metrics."""

import json

import pytest
from prometheus_client.parser import text_string_to_metric_families
from standardwebhooks import Webhook

from integration.waiting import eventually
from splitroute_cli.services import SERVICES


@pytest.fixture
async def order(client, order_id):
    await client.pay(await client.check_out(order_id))
    return await client.deliver(order_id)


def test_the_timeline_tells_the_whole_story(order):
    timeline = order["timeline"]
    steps = [
        "order_placed",
        "razorpay_order_created",
        "payment_captured",
        "restaurant_accepted",
        "driver_assigned",
        "order_picked_up",
        "order_delivered",
    ]

    assert [event["sequence"] for event in timeline] == list(range(1, order["sequence"] + 1))
    assert [event["name"] for event in timeline if event["name"] in steps] == steps
    released = [
        (e["details"]["transfer_type"], e["amount_paise"]) for e in timeline if e["name"] == "transfer_released"
    ]
    assert sorted(released) == [("delivery", 5000), ("restaurant", 45_500)]
    assert {sum(posting["amount_paise"] for posting in event["postings"]) for event in timeline} == {0}


async def test_the_platform_gets_a_signed_webhook_for_each_event(cluster, platform, order):
    verifier, (_, received) = Webhook(cluster.env["SPLITROUTE_WEBHOOK_SECRET"]), platform

    async def verified_events():
        ours = [(headers, body) for headers, body in received if order["id"].encode() in body]
        notices = [verifier.verify(body, headers) for headers, body in ours]
        return {(notice["data"]["sequence"], notice["type"]) for notice in notices}

    expected = {(event["sequence"], event["name"]) for event in order["timeline"]}
    await eventually(verified_events, expected.issubset)


def test_log_lines_are_json_and_carry_the_order_id(cluster, order):
    lines = [json.loads(line) for child in cluster.services for line in child.log.read_text().split("\n")[:-1]]

    logged = [name for line in lines if line.get("order_id") == order["id"] for name in line.get("events", [])]
    assert logged[: order["sequence"]] == [event["name"] for event in order["timeline"]]
    assert {line["service"] for line in lines} == set(SERVICES)


@pytest.mark.parametrize("service", SERVICES)
async def test_every_service_has_probes_and_metrics(cluster, client, service):
    url = cluster.replicas[service][0].url

    for probe in ("healthz", "readyz"):
        async with client.http.get(f"{url}/{probe}") as response:
            assert (response.status, await response.json()) == (200, {"failing": []})
    async with client.http.get(f"{url}/metrics") as response:
        families = list(text_string_to_metric_families(await response.text()))
    assert any(family.name.startswith("splitroute_") and family.samples for family in families)
