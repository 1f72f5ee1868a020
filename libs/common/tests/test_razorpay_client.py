"""Each way that a request can end tells the engine whether money may have moved."""

import json
import socket

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from splitroute_common.razorpay.client import connect
from splitroute_common.razorpay.entities import Entity
from splitroute_common.razorpay.errors import Deferred, OutcomeUnknown, Refused
from splitroute_common.settings import RazorpaySettings


def client(port):
    return connect(
        RazorpaySettings(RAZORPAY_KEY_ID="id", RAZORPAY_KEY_SECRET="key", RAZORPAY_BASE_URL=f"http://127.0.0.1:{port}")
    )


def said(description):
    return json.dumps({"error": {"code": "BAD_REQUEST_ERROR", "description": description}})


@pytest.mark.parametrize(
    ("status", "body", "error", "outage"),
    [
        (400, said("The amount must be an integer."), Refused, False),
        (400, said("Request failed because another payment operation is in progress."), Deferred, False),
        (400, said("The API key provided is invalid"), Deferred, True),
        (401, said("Authentication failed"), Deferred, True),
        (429, "", Deferred, True),
        (400, "<html>", OutcomeUnknown, True),
        (408, said("Timed out"), OutcomeUnknown, True),
        (409, said("The key is in use"), OutcomeUnknown, False),
        (500, said("We are facing some trouble"), OutcomeUnknown, True),
        (504, "<html>", OutcomeUnknown, True),
        (307, "", OutcomeUnknown, True),
        (200, "{}", OutcomeUnknown, False),
    ],
)
async def test_an_answer_becomes_the_right_error_and_is_not_retried(status, body, error, outage):
    seen = []

    async def answer(request):
        seen.append((request.headers["Authorization"], await request.json()))
        return web.Response(status=status, text=body, headers={"Retry-After": "900", "Location": "/elsewhere"})

    async with RawTestServer(answer) as server, client(server.port) as razorpay:
        with pytest.raises(error) as raised:
            await razorpay.post("/v1/transfers", {"amount": 100}, Entity)
    assert (raised.value.outage, raised.value.retry_after_s) == (outage, 60 if status == 429 else 0)
    assert seen == [("Basic aWQ6a2V5", {"amount": 100})]


@pytest.mark.parametrize("begun", [b"", b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"])
async def test_a_connection_that_breaks_after_sending_leaves_a_write_unknown(begun):
    posts = []

    async def hang_up(request):
        if request.path == "/warm":
            return web.json_response({"id": "one"})
        posts.append(await request.read())
        request.transport.write(begun)
        request.transport.close()
        return web.Response()

    async with RawTestServer(hang_up) as server, client(server.port) as razorpay:
        await razorpay.get("/warm", Entity)  # clients are most tempted to resend on a reused connection
        with pytest.raises(OutcomeUnknown):
            await razorpay.post("/v1/transfers", {}, Entity)
        assert posts == [b"{}"]
        with pytest.raises(Deferred):
            await razorpay.get("/v1/transfers", Entity)


async def test_a_refused_connection_is_deferred():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        async with client(closed.getsockname()[1]) as razorpay:
            with pytest.raises(Deferred, match="could not connect"):
                await razorpay.post("/v1/transfers", {}, Entity)


async def test_a_list_is_read_to_its_last_page():
    ids = [f"trf_{n}" for n in range(230)]

    async def page(request):
        skip, count = int(request.query["skip"]), int(request.query["count"])
        return web.json_response({"items": [{"id": name} for name in ids[skip : skip + count]]})

    async with RawTestServer(page) as server, client(server.port) as razorpay:
        assert [item.id for item in await razorpay.get_all("/v1/transfers", Entity)] == ids
