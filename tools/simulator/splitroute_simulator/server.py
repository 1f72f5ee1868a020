"""The simulator as an HTTP server."""

import asyncio
import secrets
import signal
from collections.abc import AsyncIterator
from pathlib import Path

import uvloop
from aiohttp import web
from aiohttp.typedefs import Handler

from splitroute_simulator.config import Config
from splitroute_simulator.control import Control
from splitroute_simulator.protocol import Refusal, Request, Response
from splitroute_simulator.providers.server import Providers
from splitroute_simulator.razorpay import Razorpay
from splitroute_simulator.runtime import Runtime
from splitroute_simulator.state_file import load, save

# Short, because a reply that is hanging on purpose must not hold up a shutdown.
SHUTDOWN_GRACE_S = 0.5
LISTEN_BACKLOG = 1024


def run(
    *,
    host: str,
    port: int,
    key_id: str,
    key_secret: str,
    webhook_url: str,
    webhook_secret: str,
    state_file: Path | None = None,
    service_account: Path | None = None,
    smtp_port: int = 8025,
) -> None:
    """Serve until SIGTERM or SIGINT. With `state_file`, start from it if it exists, and save to it at the end."""
    config = Config(key_id=key_id, key_secret=key_secret, webhook_secret=webhook_secret)
    if state_file and state_file.exists():
        runtime = load(state_file, config, webhook_url)
    else:
        runtime = Runtime(Razorpay(config, seed=secrets.randbits(128)), webhook_url)
    app = create_app(runtime)
    if service_account:
        Providers(service_account, smtp_port).add_to(app)
    uvloop.run(_serve(app, runtime, host, port, state_file))


def create_app(runtime: Runtime) -> web.Application:
    @web.middleware
    async def refuse_and_wake(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except Refusal as refusal:
            return _to_http(refusal.response())
        finally:
            runtime.wake()

    async def call_api(request: web.Request) -> web.Response:
        call = Request(request.method, request.raw_path, request.headers, await request.read())
        response = runtime.razorpay.handle(call, runtime.now())
        if response.delay_s:
            runtime.wake()  # A write's webhooks do not wait for its slow reply.
            await asyncio.sleep(response.delay_s)
        return _to_http(response)

    async def report_health(request: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def run_clock(app: web.Application) -> AsyncIterator[None]:
        runtime.start()
        yield
        await runtime.stop()

    app = web.Application(middlewares=[refuse_and_wake])
    app.cleanup_ctx.append(run_clock)
    app.add_routes(Control(runtime).routes())
    app.add_routes([web.get("/healthz", report_health), web.get("/readyz", report_health)])
    app.add_routes([web.route("*", f"/{version}/{{rest:.*}}", call_api) for version in ("v1", "v2")])
    return app


async def _serve(app: web.Application, runtime: Runtime, host: str, port: int, state_file: Path | None) -> None:
    stopping = asyncio.Event()
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(stop_signal, stopping.set)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=SHUTDOWN_GRACE_S)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port, backlog=LISTEN_BACKLOG).start()
        await stopping.wait()
    finally:
        await runner.cleanup()
    # Saved while the handlers are still installed, so that a second signal cannot cut it short.
    if state_file:
        save(state_file, runtime)


def _to_http(response: Response) -> web.Response:
    return web.Response(status=response.status, body=response.body, content_type=response.content_type)
