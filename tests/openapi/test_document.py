"""The document against the code that it describes, with no server."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import jsonschema_rs
import msgspec
import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

import splitroute_api
from openapi.strict import closed, operations
from rules.marketplace import REFUND, Marketplace
from splitroute_api.access.parties import view_for
from splitroute_api.access.rules import PEOPLE, PUBLIC, Principal
from splitroute_api.bodies import slabs
from splitroute_api.bodies.decoding import decode
from splitroute_api.http.answers import to_json
from splitroute_api.http.router import Router
from splitroute_api.openapi import bodies, refusals
from splitroute_api.openapi.document import describe, key_of
from splitroute_api.openapi.routes import SECTIONS
from splitroute_api.openapi.serving import serve_description
from splitroute_cli.reference import openapi
from splitroute_ingress.app import PATHS
from splitroute_notifier.webhooks import send_webhook
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.policy import Rates, Slab

SAID = {key: operation for section in SECTIONS.values() for key, operation in section.items()}
DELIVERED = "pay accept assign pick_up deliver"


@pytest.fixture(scope="module")
def endpoints():
    return openapi.endpoints()


@pytest.fixture(scope="module")
def document(endpoints):
    return closed(describe(endpoints))


@pytest.fixture(scope="module")
def faults(document):
    def faults(schema, values):
        schema = {"$ref": f"#/components/schemas/{schema}"} if isinstance(schema, str) else schema
        whole = schema | {"components": {"schemas": document["components"]["schemas"]}}
        validator = jsonschema_rs.Draft202012Validator(whole, validate_formats=True)
        return [f"{error.instance_path}: {error.message}" for value in values for error in validator.iter_errors(value)]

    return faults


@pytest.fixture(scope="module")
def events():
    """Of orders of every kind, decided by the real rules."""
    marketplace = Marketplace()
    play = marketplace.play
    added = play(DELIVERED, rates=Rates(commission_ppm=200_000, tds_ppm=1000), driver_pay=3500, zone="north")
    added.refund(1000, "pro_rata")
    added.compensate("driver", 500)
    added.tip(700)
    added.tip(300, wallet="cash", key="k2")
    added.dispute(2000)
    play("accept assign reassign pick_up deliver", payment_method="cash_on_delivery")
    play("pay accept pick_up", fulfilment="takeaway", delivery=0, tip=0)
    play("debit_wallet pay reject", wallet=5000)
    play("pay accept assign report_closed")
    play("pay accept assign pick_up").close(refund_customer=True, pay_driver=True)
    play("pay").cancel("customer", charge_paise=1000)
    play("pay")  # which nobody answers
    marketplace.wait(minutes=6)
    marketplace.fail(REFUND, "refuse")
    play("pay cancel mark_refunded")
    return [event for history in marketplace.world.ledger.events.values() for event in history]


@pytest.fixture(scope="module")
def views(events):
    return [json.loads(event.snapshot) for event in events if event.snapshot and "/" not in event.key]


def test_every_route_is_described_and_nothing_else(endpoints):
    assert set(map(key_of, endpoints)) == set(SAID), "say what it does in splitroute_api/openapi/routes"


def test_the_file_is_up_to_date():
    kept = (Path(__file__).parents[2] / "docs/openapi.json").read_text()

    assert kept.splitlines() == openapi.document().splitlines(), "run `make schemas` and commit the result"


@pytest.mark.slow
def test_it_is_valid_openapi(endpoints):
    import schemathesis  # slow to import, so not in every worker

    schemathesis.openapi.from_dict(describe(endpoints)).validate()


def test_no_two_operations_share_an_id(document):
    assert len(operations(document)) == sum(map(len, document["paths"].values()))


def test_razorpays_webhook_is_where_the_ingress_listens(document):
    assert operations(document)["receiveRazorpayWebhook"][1] in PATHS


def test_each_example_fits_its_schema_and_its_decoder(document, faults):
    every = operations(document)
    for said in SAID.values():
        if said.body and said.name in every:
            schema = every[said.name][2]["requestBody"]["content"]["application/json"]["schema"]
            assert faults(schema, [said.example]) == [], said.name
            decode(json.dumps(said.example).encode(), said.body)


def test_slabs_can_be_put_back_as_they_are_shown(faults):
    shown = slabs.shown([Slab(from_paise=0, flat_paise=900), Slab(from_paise=10_000, rate_ppm=25_000)])

    assert faults("SlabsBody", [json.loads(to_json({"slabs": shown}))]) == []


def test_each_rule_is_for_a_field_that_exists(document):
    schemas = {name: schema for name, schema in document["components"]["schemas"].items() if name.endswith("Body")}
    fields = {key for name, schema in schemas.items() for f in schema["properties"] for key in (f, f"{name}.{f}")}

    assert bodies.RULES.keys() - fields == set()


def test_every_refusal_in_the_source_is_listed_under_its_status():
    sources = (path for path in Path(splitroute_api.__file__).parent.rglob("*.py") if path.parent.name != "kafka")
    made = {pair for path in sources for pair in re.findall(r'Refusal\(\s*(\d+),\s*"(\w+)"', path.read_text())}

    assert ("422", "MISSING_FIELD") in made
    assert {(status, code) for status, code in made if code not in refusals.CODES[int(status)]} == set()


def test_the_engines_views_fit_the_order(views, faults):
    assert faults("Order", views) == []
    assert [name for name in views[0] if not any(view[name] for view in views)] == ["schedule_at"]


def test_a_field_that_the_document_lacks_is_noticed(views, faults):
    assert faults("Order", [views[0] | {"amounts": views[0]["amounts"] | {"surge": 100}}]) != []


@pytest.mark.parametrize("person", PEOPLE)
def test_a_persons_views_fit_theirs(views, faults, person):
    schema = "CustomerOrder" if person == "customer" else "PayeeOrder"

    assert faults(schema, [view_for(Principal(person), view) for view in views]) == []


async def test_our_webhooks_fit_theirs(events, faults):
    sent = []

    async def post(_, message):
        sent.append(json.loads(msgspec.json.encode(message)))

    for event in (*events, PaymentEvent(key="settlements/setl_1", sequence=1, name="settlement_booked", at_ms=1)):
        await send_webhook(SimpleNamespace(post=post), event)

    assert {"payee", "order_id", "settlement"} <= {name for message in sent for name in message["data"]}
    assert faults("EventWebhook", sent) == []


async def test_anyone_gets_the_document_and_a_page_that_needs_nothing_else(endpoints):
    app = web.Application()
    router = Router(app, None, [])
    serve_description(app, router)
    router.endpoints += endpoints
    router.add("GET", "/undescribed/{id}", None, PUBLIC)

    async with TestClient(TestServer(app)) as client:
        served, page = await client.get("/api/openapi.json"), await client.get("/api/docs")
        again = await client.get("/api/docs", headers={"If-None-Match": page.headers["ETag"]})
        described, html = await served.json(), await page.text()

    assert described["paths"]["/api/v1/undescribed/{id}"]["get"]["tags"] == ["Other"]
    assert (page.content_type, again.status) == ("text/html", 304)
    places = {f"#{name}" for name in re.findall(r' id="([^"]+)"', html)}
    assert set(re.findall(r'(?:href|src)="([^"]+)"', html)) - places == {"openapi.json"}
    assert {f"#{name}" for name in operations(described)} <= places
