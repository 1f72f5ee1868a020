"""The dashboards, rules and traces against the running demo, with a real Prometheus and an OTLP receiver."""

import json
import re
import secrets
from collections import defaultdict
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
import confluent_kafka
import pytest
import uvloop

from integration.client import Client, order_body
from integration.kafka import read_topic
from integration.staff import staff_token
from integration.waiting import eventually
from monitoring.collector import collecting
from monitoring.demo import NAMESPACE, Demo, Prometheus
from monitoring.shipped import BOARDS, QUERIES, RULES
from splitroute_cli.demo.run import API_KEY
from splitroute_cli.demo.shift import CUSTOMER, DRIVERS, REFERENCE, RESTAURANTS
from splitroute_cli.services import PIPELINE
from splitroute_engine.decide import INPUT_TYPES, decide
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.events import PaymentEvent, PlatformCommand
from splitroute_schemas.operations import Preview

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

TRACED, HELD, CREDITED = "order-traced", "order-held", "order-credited"
TRACE_ID, CALLERS_SPAN = secrets.token_hex(16), secrets.token_hex(8)
COMMANDS_TRACE_ID = secrets.token_hex(16)
# Pending until the first daily run.
NEW_INSTALLATION = ("SplitrouteReconciliationNeverRan",)

_LABELS = {
    *("__name__", "instance", "job", "namespace", "service", "exported_service", "le"),
    *("account", "age", "flow", "kind", "lane", "name", "reading", "side"),
    *("call", "channel", "code", "method", "outcome", "room", "route", "status"),
}


@asynccontextmanager
async def client_of(demo, headers=None):
    async with aiohttp.ClientSession(headers=headers) as http:
        yield Client(http, demo.url, demo.url, API_KEY)


def accept_over_kafka(settings, order_id):
    command = encode(PlatformCommand(id="accept", order_id=order_id, action="accept", body="{}"))
    headers = {"traceparent": f"00-{COMMANDS_TRACE_ID}-{CALLERS_SPAN}-01"}
    producer = confluent_kafka.Producer({"bootstrap.servers": settings.kafka_bootstrap_servers})
    producer.produce(settings.name_of(topics.PLATFORM_COMMANDS), command, order_id, headers=headers)
    assert producer.flush(30) == 0


async def play(demo, prometheus):
    """After the first scrape, so that counters are seen to rise. It leaves a hold, a wallet credit and a pause."""
    await eventually(lambda: prometheus.query("splitroute_ready == 1"), lambda ready: len(ready) == len(PIPELINE))
    async with client_of(demo) as client:
        await client.call("PUT", f"orders/{TRACED}", order_body() | {"customer": CUSTOMER})
        checkout = await client.call("POST", "payment/create-order", {"order_id": TRACED})
        await client.pay(checkout["razorpay_order_id"])
        await client.call("POST", f"orders/{TRACED}/accept")
        async with client_of(demo, {"traceparent": f"00-{TRACE_ID}-{CALLERS_SPAN}-01"}) as traced:
            await traced.call("POST", f"orders/{TRACED}/assign-driver", {"driver_id": "d1"})
        await client.deliver(TRACED)
        await client.pay(await client.check_out(HELD))
        await client.get(f"orders/{HELD}", lambda order: order["payment_status"] == "paid_held")
        accept_over_kafka(demo.kafka, HELD)
        await client.pay(await client.check_out(CREDITED, REFERENCE | {"wallet": 1000}))
        await client.call("POST", f"orders/{CREDITED}/reject", {"reason": "Out of stock"})
        await client.get(f"orders/{CREDITED}", lambda order: order["payment_status"] == "refunded")
        assert (await client.request("GET", f"no-such-route/{HELD}"))[0] == 404
        admin = Client(client.http, demo.url, demo.url, await staff_token(demo.environments()["ledger"], "admin"))
        await admin.call("PUT", "operations/pauses/releases", {"paused": True, "reason": "To see it reported"})
        payment_id = (await client.get(f"orders/{TRACED}"))["razorpay_payment_id"]
        await client.simulator("POST", f"payments/{payment_id}/dispute", {})
    await eventually(lambda: prometheus.query('splitroute_attention_open{name="payment_disputed"}'))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitoring")
    with collecting() as collector:
        demo, prometheus = Demo(folder, collector.url), None
        try:
            demo.start()
            demo.wait_for_log("stays up", 600)
            prometheus = Prometheus(folder, demo)
            prometheus.start()
            prometheus.wait_for_log("Server is ready to receive web requests", 60)
            uvloop.run(play(demo, prometheus))
            yield SimpleNamespace(demo=demo, prometheus=prometheus, collector=collector)
        finally:
            if prometheus:
                prometheus.stop()
            demo.stop(120)


async def without_data(prometheus, queries):
    return [place for place, query in queries.items() if not await prometheus.query(query)]


async def test_every_panels_query_has_data(running):
    await eventually(lambda: without_data(running.prometheus, QUERIES), lambda empty: not empty, 30)


async def test_the_namespace_variable_finds_the_installation(running):
    for board in BOARDS.values():
        metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", board["templating"]["list"][1]["query"]).groups()
        assert await running.prometheus.ask(f"label/{label}/values", **{"match[]": metric}) == [NAMESPACE]


async def test_the_money_panels_show_what_the_gateway_has_in_rupees(running):
    async def shown(title):
        [query] = [query for place, query in QUERIES.items() if place.startswith(f"money: {title} A")][:1]
        return {
            labels.get("flow") or labels.get("kind") or "": v for labels, v in await running.prometheus.query(query)
        }

    async with client_of(running.demo) as client:
        records = await client.records()
    totals = await running.prometheus.query("max by (flow) (splitroute_books_flow_paise)")
    shares = [t for t in records["transfers"] if t["source"] != records["merchant_id"]]
    held_paise = sum(t["amount"] - t["amount_reversed"] for t in shares if t["on_hold"])
    # A flow is gross, and the demo takes nothing back from a share before releasing it.
    released = (t for t in shares if t["released_at"])

    assert {labels["flow"]: paise for labels, paise in totals} == {
        "captured": sum(payment["amount"] for payment in records["payments"]),
        "released": sum(transfer["amount"] for transfer in released),
        "refunded": sum(refund["amount"] for refund in records["refunds"]),
    }
    assert await shown("On hold") == {"": held_paise / 100} == {"": 455 + 80}  # the demo leaves a driver's share
    assert {kind: count for kind, count in (await shown("Waiting")).items() if count} == {"hold": 2, "wallet_credit": 1}


async def test_every_series_that_a_rule_reads_exists(running):
    selectors = {found for rule in RULES for found in re.findall(r"splitroute_\w+(?:\{.*?\})?", rule["expr"])}
    # An item's name has a series only while one is open. Another test checks those names against the code.
    selectors = {re.sub(r'\{name=~".*"\}', "", selector) for selector in selectors}
    # So has a kind of finding, and these books agree.
    selectors.remove(findings := "splitroute_reconciliation_open_findings")
    # The demo's console shares the API's process, and is scraped with it.
    selectors.remove('splitroute_ready{service="console"}')
    ledger_port = running.demo.environments()["ledger"]["SPLITROUTE_PORT"]
    async with aiohttp.request("GET", f"http://127.0.0.1:{ledger_port}/metrics") as response:
        assert f"# TYPE {findings} gauge" in await response.text()

    assert await without_data(running.prometheus, {selector: selector for selector in sorted(selectors)}) == []


async def test_the_rules_evaluate_and_notice_only_the_demos_two_failed_refunds(running):
    loaded = [rule for group in (await running.prometheus.ask("rules"))["groups"] for rule in group["rules"]]

    assert {rule["name"]: rule["health"] for rule in loaded} == {rule["alert"]: "ok" for rule in RULES}
    pending_or_ever_fired = 'ALERTS or max_over_time(ALERTS{alertstate="firing"}[1h])'
    await eventually(lambda: running.prometheus.query('ALERTS{alertname="SplitrouteRefundFailed"}'))
    await eventually(lambda: running.prometheus.query('ALERTS{alertname="SplitrouteLaneFailing"}'))
    raised = await running.prometheus.query(f"group by (alertname, lane, name) ({pending_or_ever_fired})")
    assert {tuple(labels.values()) for labels, _ in raised} - {NEW_INSTALLATION} == {
        ("SplitrouteLaneFailing", "refunds"),
        ("SplitrouteRefundFailed", "refund_failed"),
    }


async def test_the_lanes_show_their_failures_and_a_pause(running):
    async def above_zero(name):
        return {labels["lane"]: value for labels, value in await running.prometheus.query(f"splitroute_{name} > 0")}

    assert await above_zero("lane_open_failures") == {"refunds": 2}
    assert list(await eventually(lambda: above_zero("staff_pause_seconds"))) == ["releases"]


async def test_no_label_holds_an_id(running):
    async with client_of(running.demo) as client:
        gateway_ids = set(re.findall(r'"id": "(\w+)"', json.dumps(await client.records())))
    ids = {TRACED, HELD, CREDITED, "c1", *RESTAURANTS, *DRIVERS, *(f"demo-{n}" for n in range(1, 13)), *gateway_ids}
    scraped = await running.prometheus.ask("series", **{"match[]": '{job!=""}'})

    assert len(gateway_ids) > 50
    assert {series["service"] for series in scraped} == set(PIPELINE)
    assert {
        word for series in scraped for value in series.values() for word in re.findall(r"[\w-]+", value)
    } & ids == set()
    # A new label must be added here, by someone who has checked that its values are few.
    ours = [series for series in scraped if series["__name__"].startswith("splitroute_")]
    assert {label for series in ours for label in series} - _LABELS == set()


async def test_a_callers_trace_runs_through_the_engine_and_an_agent_to_the_books(running):
    async def chains():
        spans = {span.id: span for span in running.collector.spans if span.trace_id == TRACE_ID}

        def chain(span_id):
            span = spans.get(span_id)
            return (*chain(span.parent_id), f"{span.service}: {span.name}") if span else (span_id,)

        return {chain(span_id) for span_id in spans}

    [route] = {span.name for span in running.collector.spans if span.name.endswith("/assign-driver")}
    there_and_back = (
        CALLERS_SPAN,
        f"api-and-ingress: {route}",
        "split-engine: process inbox",
        "transfer-agent: process transfer-commands",
        "transfer-agent: CreateTransfer",
        "split-engine: process inbox",
        "ledger: store payment-events",
    )
    await eventually(chains, lambda found: there_and_back in found, 30)
    in_trace = [span for span in running.collector.spans if span.trace_id == TRACE_ID]
    assert {span.attributes["splitroute.order_id"] for span in in_trace} == {TRACED}


def test_a_kafka_commands_trace_is_continued(running):
    in_trace = {span.name for span in running.collector.spans if span.trace_id == COMMANDS_TRACE_ID}

    assert {"process platform-commands", "process inbox", "store payment-events"} <= in_trace


def test_an_orders_id_finds_its_webhooks_and_every_service_that_it_touched(running):
    spans = [span for span in running.collector.spans if span.attributes.get("splitroute.order_id") == CREDITED]

    assert {span.service for span in spans} == {"api-and-ingress", *PIPELINE} - {
        "payments-api",
        "webhook-ingress",
    }
    assert {"POST webhook", "CreateRefund"} <= {span.name for span in spans}


def test_no_trace_holds_personal_data(running):
    sent = b"".join(running.collector.bodies).decode(errors="replace")

    assert TRACED in sent
    assert [text for text in (*CUSTOMER.values(), *DRIVERS.values(), "@example.com", "Bearer") if text in sent] == []
    assert not re.search(r"[A-Z]{5}\d{4}[A-Z]", sent)


def test_an_untraced_replay_gives_the_values_that_the_traced_engine_wrote(running):
    settings = running.demo.kafka
    written = read_topic(settings, topics.PAYMENT_EVENTS)
    inputs, states, replayed = Decoder(*INPUT_TYPES, Preview), defaultdict(bytes), set()
    for message in read_topic(settings, topics.INBOX):
        key = message.key().decode()
        if isinstance(given := inputs.decode(message.value()), Preview):
            continue
        decision = decide(key, states[key], given, message.timestamp()[1])
        states[key] = states[key] if decision.state is None else decision.state
        replayed |= {encode(output) for output in decision.outputs if isinstance(output, PaymentEvent)}

    assert len(written) > 100
    assert all(dict(message.headers())["traceparent"] for message in written)
    assert {message.value() for message in written} <= replayed
