import base64
import json

import pytest

from splitroute_common.keyring import Keyring
from splitroute_common.settings import EncryptionSettings
from splitroute_ingress.intake import take_in
from splitroute_schemas.codec import Decoder
from splitroute_schemas.facts import UNSURE, AccountFact
from splitroute_schemas.news import Alert, ArchivedWebhook, GatewayNews

KEYRING = Keyring(EncryptionSettings(encryption_keys=base64.b64encode(bytes(32)).decode()))
DECODER = Decoder(GatewayNews, Alert, ArchivedWebhook)
ENTITIES = {
    "payment": {"id": "pay_1", "order_id": "order_1", "amount": 500, "currency": "INR", "status": "captured"},
    "order": {"id": "order_1", "status": "paid"},
    "transfer": {"id": "trf_1", "source": "pay_1", "recipient": "acc_1", "amount": 400, "on_hold": True},
    "refund": {"id": "rfnd_1", "payment_id": "pay_1", "amount": 500, "status": "processed"},
    "dispute": {"id": "disp_1", "payment_id": "pay_1", "amount": 500, "status": "open"},
    "settlement": {"id": "setl_1", "amount": 400, "status": "processed"},
    "account": {"id": "acc_1"},
    "merchant_product": {"id": "acc_prd_1", "merchant_id": "acc_1", "activation_status": "activated"},
}


def body(event, account_id="acc_top", **changes):
    payload = {name: {"entity": ENTITIES[name] | change} for name, change in changes.items()}
    return json.dumps({"event": event, "account_id": account_id, "payload": payload, "unfamiliar": 1}).encode()


def noted(order_id):
    return {"notes": {"internal_order_id": order_id}}


def stored(raw, event_id="evt1"):
    intake = take_in(raw, event_id, 7, KEYRING)
    return intake, [(record.topic.name, record.key.decode(), DECODER.decode(record.value)) for record in intake.records]


def news_of(raw):
    return stored(raw)[1][0][2]


@pytest.mark.parametrize(
    ("event", "entities", "topic", "key"),
    [
        ("payment.captured", {"payment": noted("A")}, "inbox", "A"),
        ("payment.captured", {"payment": noted(17)}, "inbox", "17"),
        ("order.paid", {"payment": noted("forged"), "order": noted("A")}, "inbox", "A"),
        ("refund.processed", {"payment": noted("forged"), "refund": noted("A")}, "inbox", "A"),
        ("refund.processed", {"payment": noted("A"), "refund": {"notes": []}}, "inbox", "A"),
        ("transfer.processed", {"transfer": noted("A")}, "inbox", "A"),
        ("payment.dispute.created", {"payment": noted("A"), "dispute": {}}, "inbox", "A"),
        ("payment.captured", {"payment": {"notes": []}}, "strays", "order_1"),
        ("payment.captured", {"payment": noted("drivers/7")}, "strays", "order_1"),
        ("payment.captured", {"payment": noted("A" * 65)}, "strays", "order_1"),
        ("payment.captured", {"payment": {"order_id": None}}, "strays", "pay_1"),
        ("refund.failed", {"refund": {}}, "strays", "pay_1"),
        ("transfer.processed", {"transfer": {"source": "acc_0"}}, "strays", "trf_1"),
        ("settlement.processed", {"settlement": noted("A")}, "strays", "setl_1"),
        ("account.updated", {"account": noted("A")}, "strays", "acc_1"),
    ],
)
def test_news_is_keyed_by_the_most_trusted_note(event, entities, topic, key):
    intake, (news, archived) = stored(body(event, **entities))

    assert (intake.event, intake.handled) == (event, True)
    assert news[:2] == (topic, key)
    assert archived[:2] == ("webhook-archive", "evt1")


@pytest.mark.parametrize(
    ("event", "entity", "status", "believed"),
    [
        ("transfer.failed", "transfer", "processed", False),
        ("transfer.processed", "transfer", "failed", False),
        ("transfer.processed", "transfer", None, False),
        ("transfer.processed", "transfer", "reversed", True),
        ("transfer.processed", "transfer", "partially_reversed", True),
        ("refund.created", "refund", "processed", True),
        ("refund.processed", "refund", "pending", False),
        ("refund.failed", "refund", "processed", False),
        ("payment.authorized", "payment", "captured", True),
        ("payment.captured", "payment", "authorized", False),
        ("payment.dispute.lost", "dispute", "won", False),
    ],
)
def test_a_status_that_contradicts_its_event_is_doubted(event, entity, status, believed):
    (fact,) = getattr(news_of(body(event, **{entity: {"status": status}})), f"{entity}s")

    assert fact.status == (status if believed else UNSURE)


@pytest.mark.parametrize(
    ("event", "payment"), [("payment.failed", {}), ("order.paid", {"status": "refunded", "captured": False})]
)
def test_a_doubted_payment_is_not_a_capture(event, payment):
    (fact,) = news_of(body(event, payment=payment)).payments

    assert (fact.status, fact.captured) == (UNSURE, False)


def test_the_payment_beside_a_refund_is_included_unless_it_is_broken():
    whole = news_of(body("refund.processed", refund={}, payment={}))
    broken = news_of(body("refund.processed", refund={}, payment={"amount": "five"}))

    assert [payment.id for payment in whole.payments] == ["pay_1"]
    assert (broken.payments, [refund.id for refund in broken.refunds]) == ([], ["rfnd_1"])


@pytest.mark.parametrize(
    ("raw", "cue"),
    [
        (body("product.route.activated", merchant_product={}), AccountFact(id="acc_1", product_id="acc_prd_1")),
        (body("account.updated", account={}), AccountFact(id="acc_1")),
        (body("account.activated", account={"id": "other"}), AccountFact(id="acc_top")),
        (body("account.activated", account_id=None, account={"id": "2"}), AccountFact(id="acc_2")),
        (body("account.suspended"), AccountFact(id="acc_top")),
    ],
)
def test_an_account_event_is_only_a_cue(raw, cue):
    assert news_of(raw).accounts == [cue]


@pytest.mark.parametrize("event", ["payment.downtime.started", "account.app.authorization_revoked", "invoice.paid"])
def test_other_events_are_only_archived(event):
    intake, ((topic, _, archived),) = stored(json.dumps({"event": event, "payload": []}).encode())

    assert (intake.event, intake.handled) == (event, False)
    assert (topic, archived.event, archived.problem) == ("webhook-archive", event, "")


UNREADABLE = {
    "empty": b"",
    "not JSON": b"<html>",
    "not UTF-8": b'{"event":"\xff"}',
    "an array": b"[]",
    "no name": b'{"event":7}',
    "no payload": b'{"event":"payment.captured"}',
    "too deep": b'{"event":"order.paid","x":' + b"[" * 200_000 + b"]" * 200_000 + b"}",
    "fractional paise": body("payment.captured", payment={"amount": 1998.9999999999998}),
    "huge amount": body("payment.captured", payment={"amount": 10**30}),
    "personal data": body("payment.captured", payment={"id": "someone@example.com"}),
    "no account": body("account.activated", account_id=5),
}


@pytest.mark.parametrize("raw", UNREADABLE.values(), ids=UNREADABLE)
def test_an_unreadable_body_is_archived_and_raises_an_alert(raw):
    intake, ((alert_topic, _, alert), (_, _, archived)) = stored(raw)

    assert (intake.event, intake.handled) == ("unknown", False)
    assert (alert_topic, alert.name) == ("strays", "webhook_unreadable")
    assert archived.problem
    assert archived.problem in alert.message
    assert "someone" not in alert.message
    assert KEYRING.open(archived.sealed_body, "evt1") == raw


@pytest.mark.parametrize("header", ["", "x" * 101, "a b", "\udcff"])
def test_without_a_sane_header_the_body_gives_the_event_id(header):
    first, again, other = (
        stored(body("payment.captured", payment={"amount": amount}), header)[1][0][2].event_id for amount in (1, 1, 2)
    )

    assert first == again != other
