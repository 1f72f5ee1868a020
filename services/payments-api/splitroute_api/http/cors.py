"""Lets pages from the platform's own origins call the routes of customers, vendors and drivers."""

from collections.abc import Sequence

from aiohttp import web
from aiohttp.typedefs import Handler

# For a route that streams, and so sends its headers before it returns.
HEADERS = web.RequestKey("cors_headers", dict[str, str])

_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Idempotency-Key",
    "Access-Control-Max-Age": "3600",
}


async def preflight(_: web.Request) -> web.Response:
    return web.Response(status=204, headers=_PREFLIGHT)


def shared_with(origins: Sequence[str], handler: Handler) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        headers = request[HEADERS] = {"Vary": "Origin"}
        if (origin := request.headers.get("Origin", "")) in origins:
            headers["Access-Control-Allow-Origin"] = origin
            headers["Access-Control-Expose-Headers"] = "Retry-After"
        response = await handler(request)
        response.headers.update(headers)
        return response

    return handle
