"""Passes a file from the API to the browser, a piece at a time."""

import asyncio

import aiohttp
from aiohttp import web

from splitroute_common.logs import log
from splitroute_console.web.api import Refused
from splitroute_console.web.visit import Visit

_STALLED_AFTER_S = 60


async def download(visit: Visit, route: str) -> web.StreamResponse:
    """Only the last chunk of HTTP/1.1 says that a file is whole, so a failure drops the connection before it."""
    request = visit.request
    if request.version < aiohttp.HttpVersion11:
        raise Refused(505, "HTTP_1_1_NEEDED", "Over HTTP/1.0 a file cut short looks whole: use 1.1, in any proxy too")
    async with await visit.api.file(route) as file:
        response = web.StreamResponse(
            headers={name: file.headers[name] for name in ("Content-Type", "Content-Disposition")}
        )
        try:
            await response.prepare(request)
            async for piece in file.content.iter_any():
                await asyncio.wait_for(response.write(piece), _STALLED_AFTER_S)
        except (aiohttp.ClientError, OSError) as failure:
            log.warning("download_dropped", error=type(failure).__name__)
            if request.transport:
                request.transport.abort()
        return response
