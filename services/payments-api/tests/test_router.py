"""What the router does for a route that answers in its own way."""

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from splitroute_api.access.rules import PUBLIC, Access
from splitroute_api.http.router import Router


@pytest.mark.parametrize("access", [Access(scope="books:read"), Access(people=("vendor",))])
def test_an_admin_route_cannot_be_opened_to_a_key_or_a_person(access):
    with pytest.raises(ValueError, match="only staff"):
        Router(web.Application(), None, []).add("GET", "/admin/report", None, access)


async def test_a_stream_that_fails_halfway_does_not_pass_for_the_whole():
    async def export(call):
        response = web.StreamResponse()
        await response.prepare(call.request)
        await response.write(b"first,")
        if "fail" in call.request.query:
            raise OSError
        await response.write(b"last")
        return response

    async def download(query):
        return await (await client.get(f"/api/v1/export{query}")).read()

    app = web.Application()
    Router(app, None, []).add("GET", "/export", export, PUBLIC)
    async with TestClient(TestServer(app)) as client:
        assert await download("") == b"first,last"
        with pytest.raises(aiohttp.ClientError):
            await download("?fail")
