import asyncio
import gzip
import hmac
from contextlib import AsyncExitStack, suppress

import aiohttp
import pytest
from confluent_kafka import OFFSET_BEGINNING, KafkaError, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

from splitroute_common.admission import PLACE_BYTES, Room, rooms_behind_webhooks
from splitroute_common.host import Host
from splitroute_common.kafka.config import client_config
from splitroute_common.kafka.reader import open_reader
from splitroute_common.keyring import Keyring
from splitroute_common.settings import load
from splitroute_ingress import receiver
from splitroute_ingress.app import PATHS, service
from splitroute_ingress.settings import IngressSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder
from splitroute_schemas.news import Alert, ArchivedWebhook, GatewayNews
from splitroute_stack.ports import free_port

SECRET = "test-secret"
CAPTURE = rb"""{ "event" :"payment.captured",  "payload": {"payment": {"entity": {"id": "pay_1", "amount": 500,
  "currency": "INR", "status": "captured", "notes": {"internal_order_id": "A", "dish": "1\/2 plate"}}}}}"""


def signed(body):
    return {"X-Razorpay-Signature": hmac.digest(SECRET.encode(), body, "sha256").hex(), "X-Razorpay-Event-Id": "evt1"}


@pytest.fixture
async def start(installation, monkeypatch):
    """Starts the ingress, and returns a client of it."""
    monkeypatch.setenv("RAZORPAY_WEBHOOK_SECRET", SECRET)

    async def start(*rooms_behind, probe="/readyz"):
        host, port = Host(), free_port()
        rooms_behind_webhooks(host.app).extend(rooms_behind)
        running = asyncio.create_task(host.run([service], "127.0.0.1", port))
        cleanup.push_async_callback(asyncio.wait_for, running, 30)
        cleanup.callback(host.stop)
        client = await cleanup.enter_async_context(aiohttp.ClientSession(f"http://127.0.0.1:{port}"))
        while not running.done():
            with suppress(aiohttp.ClientConnectionError):
                if (await client.get(probe)).status == 200:
                    break
            await asyncio.sleep(0.01)
        return client

    async with AsyncExitStack() as cleanup:
        yield start


async def post(client, body, headers=None, path=PATHS[0]):
    async with client.post(path, data=body, headers=signed(body) if headers is None else headers) as response:
        await response.read()
        return response


async def records_in(topic):
    settings = load(IngressSettings)
    partitions = [TopicPartition(settings.name_of(topic), n, OFFSET_BEGINNING) for n in range(settings.partitions)]
    records, unfinished = [], len(partitions)
    async with open_reader(settings, "test", {"enable.partition.eof": True, "fetch.wait.max.ms": 10}) as reader:
        await reader.call(lambda: reader.consumer.assign(partitions))
        while unfinished:
            for message in await reader.batch():
                if not message.error():
                    records.append(
                        (message.key(), Decoder(GatewayNews, Alert, ArchivedWebhook).decode(message.value()))
                    )
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unfinished -= 1
    return records


async def test_a_signed_webhook_is_in_kafka_when_it_is_answered(start):
    client = await start()

    responses = await asyncio.gather(*(post(client, CAPTURE, path=path) for path in PATHS))

    for response in responses:
        assert response.status == 200
        assert await response.json() == {
            "statusCode": 200,
            "message": "Success",
            "data": {"accepted": True, "event": "payment.captured", "handled": True},
        }
    inbox, archive = await records_in(topics.INBOX), await records_in(topics.WEBHOOK_ARCHIVE)
    assert [(key, news.event_id, news.payments[0].captured) for key, news in inbox] == [(b"A", "evt1", True)] * 3
    keyring = Keyring(load(IngressSettings))
    assert [keyring.open(archived.sealed_body, "evt1") for _, archived in archive] == [CAPTURE] * 3


async def test_bad_signatures_store_nothing_and_are_limited_but_good_ones_are_not(start):
    client = await start()
    bad = [signed(CAPTURE + b" "), {}, {"X-Razorpay-Signature": "é" * 64}]

    responses = [await post(client, CAPTURE, headers) for headers in bad * 41]

    assert [response.status for response in responses] == [400] * 120 + [429] * 3
    error = {"code": "BAD_REQUEST", "message": "The signature is missing or wrong", "field": "X-Razorpay-Signature"}
    assert await responses[0].json() == {"success": False, "errors": [error]}
    assert (await post(client, CAPTURE)).status == 200
    assert len(await records_in(topics.WEBHOOK_ARCHIVE)) == 1


async def test_the_body_is_limited_however_it_is_sent(start):
    client = await start()
    largest, too_large = CAPTURE.ljust(receiver.BODY_BYTES_MAX), CAPTURE.ljust(receiver.BODY_BYTES_MAX + 1)

    async def chunked():
        yield too_large

    assert (await post(client, too_large)).status == 413
    assert (await post(client, chunked(), signed(too_large))).status == 413
    compressed = await post(client, gzip.compress(too_large), signed(too_large) | {"Content-Encoding": "gzip"})
    assert compressed.status == 400
    assert (await post(client, largest)).status == 200
    assert len(await records_in(topics.WEBHOOK_ARCHIVE)) == 1


async def test_an_unreadable_webhook_is_acknowledged_and_reported(start):
    response = await post(await start(), b"not JSON")

    assert (await response.json())["data"] == {"accepted": True, "event": "unknown", "handled": False}
    assert [alert.name for _, alert in await records_in(topics.STRAYS)] == ["webhook_unreadable"]


async def test_without_kafka_it_is_alive_and_asks_for_a_retry(start, monkeypatch):
    monkeypatch.setenv("SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS", f"127.0.0.1:{free_port()}")
    monkeypatch.setattr(receiver, "ANSWER_WITHIN_S", 0.2)
    client = await start(probe="/healthz")

    response = await post(client, CAPTURE)

    assert (response.status, response.headers["Retry-After"]) == (503, "5")
    assert [(await client.get(probe)).status for probe in ("/healthz", "/readyz")] == [200, 503]


async def test_a_record_that_kafka_refuses_is_never_acknowledged(start):
    settings = load(IngressSettings)
    limit = ConfigEntry("max.message.bytes", "2000", incremental_operation=AlterConfigOpType.SET)
    archive = ConfigResource("topic", settings.name_of(topics.WEBHOOK_ARCHIVE), incremental_configs=[limit])
    admin = AdminClient(client_config(settings))
    await asyncio.wrap_future(admin.incremental_alter_configs([archive])[archive])
    while (await asyncio.wrap_future(admin.describe_configs([archive])[archive]))[limit.name].value != limit.value:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    client = await start()

    assert (await post(client, CAPTURE.ljust(4000))).status == 503
    assert (await post(client, CAPTURE)).status == 200


async def test_a_full_room_refuses_without_queueing(start, monkeypatch):
    monkeypatch.setattr(receiver, "SIGNED_PLACES", 0)

    assert (await post(await start(), CAPTURE)).status == 503
    assert await records_in(topics.WEBHOOK_ARCHIVE) == []


@pytest.mark.parametrize(("pressed_after_s", "places_left"), [(3600, 100), (0, 10)])
async def test_a_slow_webhook_makes_the_other_services_shed_load(start, monkeypatch, pressed_after_s, places_left):
    monkeypatch.setattr(receiver, "PRESSED_AFTER_S", pressed_after_s)
    commands = Room("commands", 100, 10)

    assert (await post(await start(commands), CAPTURE)).status == 200
    assert commands.limit == places_left


async def test_unchecked_bodies_cannot_keep_out_a_webhook_of_the_usual_size(start, monkeypatch):
    monkeypatch.setattr(receiver, "UNCHECKED_PLACES", 0)
    client = await start()

    refused = await post(client, b" " * (64 * 1024 + PLACE_BYTES), headers={})

    assert (refused.status, refused.headers["Retry-After"]) == (503, "5")
    assert (await post(client, CAPTURE.ljust(64 * 1024))).status == 200
