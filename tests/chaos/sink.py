"""The platform's webhook endpoint. It keeps only which events came, since a run sends very many."""

from contextlib import asynccontextmanager

import msgspec
from aiohttp import web

from splitroute_stack.ports import LOOPBACK, free_port


@asynccontextmanager
async def platform_sink():
    """Yields a URL, and the set that fills with the key and sequence of each event posted to it."""
    received = set()

    async def receive(request):
        try:
            event = msgspec.json.decode(await request.read())["data"]
        except ConnectionResetError:  # the notifier was killed in mid-request
            return web.Response(status=400)
        received.add((event.get("order_id") or event["payee"], event["sequence"]))
        return web.Response(status=204)

    app, port = web.Application(), free_port()
    app.router.add_post("/hooks", receive)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, LOOPBACK, port, backlog=1024).start()
        yield f"http://{LOOPBACK}:{port}/hooks", received
    finally:
        await runner.cleanup()
