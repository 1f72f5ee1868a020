"""The console with no API behind it."""

import asyncio
import re

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from splitroute_console.app import make_site
from splitroute_console.settings import ConsoleSettings
from splitroute_console.web import site
from splitroute_stack.ports import free_port


@pytest.fixture
async def browser():
    settings = ConsoleSettings(api_url=f"http://127.0.0.1:{free_port()}", console_url="https://pay.example.com")
    async with aiohttp.ClientSession() as http:
        make_site(settings, http).mount_on(app := web.Application())
        async with TestClient(TestServer(app)) as client:
            yield client


async def test_it_says_that_the_api_is_away_and_keeps_the_session(browser):
    response = await browser.get("/console/orders/1", headers={"Cookie": "__Host-splitroute_session=token"})

    assert (response.status, "The API is not answering" in await response.text()) == (503, True)
    assert list(response.cookies) == ["__Host-splitroute_visitor"]
    assert response.cookies["__Host-splitroute_visitor"]["secure"]


@pytest.mark.parametrize("entrance", ["/", "/console"])
async def test_the_root_leads_to_the_console_whose_assets_are_named_by_content(browser, entrance):
    response = await browser.get(entrance)
    assets = re.findall(r'"(/console/static/\w+\.[0-9a-f]{12}\.\w+)"', await response.text())

    assert (response.url.path, len(set(assets))) == ("/console/sign-in", 3)
    for asset in assets:
        assert "immutable" in (await browser.get(asset)).headers["Cache-Control"]


@pytest.mark.parametrize(
    ("url", "secure"),
    [
        (None, True),
        ("https://localhost", True),
        ("http://pay.example.com", True),
        ("http://localhost.example.com", True),
        ("http://localhost:8000", False),
        ("http://127.0.0.1:8000", False),
        ("http://[::1]:8000", False),
    ],
)
def test_cookies_are_secure_except_over_plain_http_on_loopback(url, secure):
    assert ConsoleSettings(public_url=url, console_url=None).has_secure_cookies == secure


async def test_a_page_with_no_place_is_refused_and_the_sign_in_page_is_let_in(monkeypatch):
    monkeypatch.setitem(site.PLACES, "pages", (0, 0))
    async with aiohttp.ClientSession() as http:
        make_site(ConsoleSettings(api_url=f"http://127.0.0.1:{free_port()}"), http).mount_on(app := web.Application())
        async with TestClient(TestServer(app)) as client:
            page = await client.get("/console/orders/1")

            assert (page.status, page.headers["Retry-After"], "is busy" in await page.text()) == (503, "1", True)
            assert "The API is not answering" in await (await client.get("/console/sign-in")).text()


@pytest.mark.parametrize("options", [{}, {"chunked": True}, {"compress": "deflate"}])
async def test_a_strangers_form_must_be_small_however_it_is_sent(browser, options):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    response = await browser.post("/console/sign-in", data=b"a" * 17_000, headers=headers, **options)

    assert (response.status, "more than 16 KiB" in await response.text()) == (413, True)


@pytest.mark.parametrize(("path", "claimed_bytes", "places"), [("sign-in", 100, 0), ("sign-out", 2**20, 1)])
async def test_no_place_is_held_for_a_body_that_a_stranger_has_promised(monkeypatch, path, claimed_bytes, places):
    waiting, let_go = asyncio.Event(), asyncio.Event()

    async def stall(*_, **__):
        waiting.set()
        await let_go.wait()
        raise site.Refused(401, "UNAUTHORIZED", "Sign in")

    monkeypatch.setattr(site, "read_form", stall)
    monkeypatch.setattr(site, "_signed_in", stall)
    make_site(ConsoleSettings(), http=None).mount_on(app := web.Application())
    async with TestServer(app) as server:
        _, writer = await asyncio.open_connection(server.host, server.port)
        writer.write(f"POST /console/{path} HTTP/1.1\r\nHost: a\r\nContent-Length: {claimed_bytes}\r\n\r\n".encode())
        await waiting.wait()
        taken = sum(room.taken for room in site.rooms_behind_webhooks(app))
        let_go.set()
        writer.close()

    assert taken == places
