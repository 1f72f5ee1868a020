"""Admission, with routes that answer only when the test lets them."""

import asyncio
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from splitroute_api.access.rules import PUBLIC, Access, Principal, staff
from splitroute_api.http import rooms
from splitroute_api.http.router import Router
from splitroute_common.admission import PLACE_BYTES, Stay, rooms_behind_webhooks

CALLERS = {
    "key": Principal("platform", grants=frozenset({"orders:write"})),
    "staff": Principal("staff", grants=frozenset({"self"})),
}


@pytest.fixture
async def scene(monkeypatch):
    monkeypatch.setitem(rooms.PLACES, "commands", (3, 1))
    app, entered, let_go, identified = web.Application(), asyncio.Queue(), asyncio.Event(), []

    async def identify(authorization):
        identified.append(authorization)
        if authorization not in CALLERS:
            entered.put_nowait(None)
            await let_go.wait()
        return CALLERS.get(authorization, CALLERS["key"])

    async def wait(call):
        await call.raw_body()
        entered.put_nowait(None)
        await let_go.wait()
        return b"{}"

    async def answer(_):
        return b"{}"

    async def echo(call):
        return await call.raw_body()

    async def ask(method, path, caller="key", **options):
        async with client.request(method, f"/api/v1/{path}", headers={"Authorization": caller}, **options) as response:
            code = (await response.json()).get("errors", [{}])[0].get("code")
            return response.status, code, response.headers.get("Retry-After")

    async def waiting(**options):
        task = asyncio.create_task(ask("POST", "wait", **options))
        await entered.get()
        return task

    router = Router(app, SimpleNamespace(identify=identify), [])
    router.add("POST", "/wait", wait, Access(scope="orders:write"))
    router.add("POST", "/enter", echo, PUBLIC)
    router.add("POST", "/fail", None, Access(scope="orders:write"))
    router.add("GET", "/read", answer, Access(scope="orders:write"))
    router.add("POST", "/pause", answer, staff("self"))
    async with TestClient(TestServer(app)) as client:
        behind = rooms_behind_webhooks(app)
        yield SimpleNamespace(ask=ask, waiting=waiting, let_go=let_go.set, identified=identified, rooms=behind)
        let_go.set()


DONE, REFUSED = (200, None, None), (503, "OVERLOADED", "1")


async def test_a_command_with_no_place_is_refused_unread_while_queries_and_staff_go_on(scene):
    admitted = [await scene.waiting() for _ in range(3)]

    assert await scene.ask("POST", "wait", data=b"not JSON") == REFUSED
    assert len(scene.identified) == 3
    assert [await scene.ask("GET", "read"), await scene.ask("POST", "pause", "staff")] == [DONE, DONE]

    scene.let_go()
    assert await asyncio.gather(*admitted, return_exceptions=True) == [DONE] * 3
    assert await scene.ask("POST", "wait") == DONE


@pytest.mark.parametrize("options", [{}, {"chunked": True}, {"compress": "deflate"}])
async def test_a_large_body_takes_more_places_however_it_is_sent(scene, options):
    body = b" " * PLACE_BYTES
    large = await scene.waiting(data=body, **options)

    assert await scene.ask("POST", "wait", data=body, **options) == REFUSED
    small = await scene.waiting()

    scene.let_go()
    assert [await large, await small] == [DONE, DONE]


async def test_a_request_that_fails_gives_its_place_back(scene):
    assert (await scene.ask("POST", "fail"))[0] == 500
    assert (await scene.ask("POST", "wait", "staff"))[0] == 403
    assert (await scene.ask("POST", "wait", data=b" " * 70_000))[0] == 413

    assert {room.name: room.taken for room in scene.rooms} == dict.fromkeys(rooms.PLACES, 0)


@pytest.mark.parametrize(
    ("bearer", "name"), [("Bearer srs_junk", "staff"), ("bEARER  \tsrs_junk", "staff"), ("Bearer srk_srs_", "commands")]
)
async def test_a_staff_token_is_looked_up_in_the_staffs_room_on_any_route(scene, bearer, name):
    task = await scene.waiting(caller=bearer)
    taken = {room.name: room.taken for room in scene.rooms if room.taken}
    scene.let_go()

    assert (taken, await task) == ({name: 1}, DONE)


async def test_a_public_route_holds_no_place_until_its_body_has_come(scene, monkeypatch):
    reading, go_on, read = asyncio.Event(), asyncio.Event(), Stay.read
    [room] = [room for room in scene.rooms if room.name == "sign-in"]

    async def watched(*arguments):
        reading.set()
        return await read(*arguments)

    async def stalled():
        yield b"{" + b" " * 3 * PLACE_BYTES
        await go_on.wait()
        yield b"}"

    monkeypatch.setattr(Stay, "read", watched)
    task = asyncio.create_task(scene.ask("POST", "enter", data=stalled()))
    await reading.wait()
    taken = room.taken
    go_on.set()

    assert (taken, await task) == (0, DONE)
    assert (await scene.ask("POST", "enter", data=b" " * 70_000))[0] == 413
    room.most = 0
    assert (await scene.ask("POST", "enter", data=b"{}"), room.taken) == (REFUSED, 0)
