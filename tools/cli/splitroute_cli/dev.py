"""Everything on one machine. The API, the ingress and the console run in this process, and so share one port."""

import asyncio
import os
import shlex
import signal
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import click
import uvloop
from aiohttp import web

from splitroute_cli.children import Child, migrate_in_child, service_child, simulator_child, stop_all
from splitroute_cli.dev_providers import StandIns
from splitroute_cli.dev_settings import local_settings, published
from splitroute_cli.footprint import tune_for_batches
from splitroute_cli.ports import require_free
from splitroute_cli.services import SERVICES, service_named
from splitroute_common import logs, tracing
from splitroute_common.host import Host, Service
from splitroute_common.settings import CannotStart, HostSettings, load
from splitroute_stack.servers import servers

_IN_THIS_PROCESS = ("payments-api", "webhook-ingress", "console")

OnReady = Callable[[Host, str], Coroutine[Any, Any, None]]


def run_dev(port: int, data: Path, stand_ins: bool) -> None:
    async def announce(_: Host, url: str) -> None:
        click.echo(f"splitroute is ready at {url}. Logs are in {data / 'logs'}. Ctrl-C stops it.", err=True)
        add = f"splitroute staff --data {shlex.quote(str(data))} add owner --email owner@example.com --role admin"
        click.echo(f"The console is at {url}/console/. It has no default user. To add an admin:\n  {add}", err=True)
        if not given_key:
            click.echo(f"The API key is in {data / 'secrets.json'}.", err=True)

    given_key = os.environ.get("SPLITROUTE_API_KEY")
    click.echo("Starting Kafka, PostgreSQL and the services.", err=True)
    run_stack(port, data, announce, stand_ins)


def run_stack(port: int, data: Path, on_ready: OnReady, stand_ins: bool = True) -> None:
    """Returns after SIGTERM, SIGINT or `Host.stop`, with everything stopped."""
    require_free(port)
    tune_for_batches()
    _on_stop_signals(_interrupt)
    try:
        _run_stack(port, data.resolve(), on_ready, stand_ins)
    except _Interrupted:
        click.echo("Stopped before it was ready.", err=True)


class _Interrupted(KeyboardInterrupt):
    """Unwinds the start-up. Once the host runs, it handles the signals itself."""


def _interrupt(*_: object) -> None:
    _on_stop_signals(_ignore)
    raise _Interrupted


def _ignore(*_: object) -> None:
    """A second Ctrl-C must not cut the stop short. Unlike SIG_IGN, a handler is not inherited by children."""


def _on_stop_signals(handler: Callable[..., None]) -> None:
    for signum in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signum, handler)


def _run_stack(port: int, data: Path, on_ready: OnReady, stand_ins: bool) -> None:
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        (data / "logs").mkdir(exist_ok=True)
    except OSError as error:
        raise CannotStart(f"cannot keep data in {data} ({error.strerror}): choose another with --data") from error
    url = f"http://127.0.0.1:{port}"
    simulated = not os.environ.get("RAZORPAY_BASE_URL")
    kafka, database_url = (os.environ.get(f"SPLITROUTE_{name}") for name in ("KAFKA_BOOTSTRAP_SERVERS", "DATABASE_URL"))
    with ExitStack() as cleanup:
        running = cleanup.enter_context(servers(data, kafka=kafka, database_url=database_url))
        settings = local_settings(data, running, url, simulated=simulated)
        cleanup.enter_context(published(data, settings))
        os.environ.update(settings)
        logs.configure("api-and-ingress", load(HostSettings).log_level, (data / "logs/api-and-ingress.log").open("ab"))
        migrate_in_child(data)

        providers = StandIns(data) if simulated and stand_ins else None
        simulator_env = providers.simulator_settings() if providers else {}
        simulator = (
            simulator_child(f"{url}/api/v1/payment/webhook/razorpay", data, simulator_env) if simulated else None
        )
        env = {"RAZORPAY_BASE_URL": simulator.url} if simulator else {}
        if simulator and providers:
            env |= providers.connect(simulator.url)
        children = [service_child(name, data, env) for name in SERVICES if name not in _IN_THIS_PROCESS]
        if simulator:
            cleanup.callback(simulator.stop)  # last, so that calls in flight can end
            simulator.start()
        cleanup.callback(stop_all, children)
        for child in children:
            child.start()
        supervisor = _Supervisor(url, children, simulator, on_ready)
        services = [*map(service_named, _IN_THIS_PROCESS), supervisor.service]
        try:
            uvloop.run(_serve(services, port))
        finally:
            _on_stop_signals(_ignore)


async def _serve(services: list[Service], port: int) -> None:
    with tracing.exporting("api-and-ingress"):
        await Host().run(services, "127.0.0.1", port)


class _Supervisor:
    def __init__(self, url: str, children: list[Child], simulator: Child | None, on_ready: OnReady) -> None:
        self._url = url
        self._children = [*children, simulator] if simulator else children
        self._simulator = simulator
        self._on_ready = on_ready
        self._ready = {child.name: False for child in self._children}

    @asynccontextmanager
    async def service(self, host: Host) -> AsyncIterator[None]:
        async with aiohttp.ClientSession() as self._http:
            for child in self._children:
                host.ready[child.name] = partial(self._ready.__getitem__, child.name)
            if self._simulator:
                host.app.router.add_route("*", "/simulator/{rest:.*}", partial(self._forward, self._simulator))
            watching = host.spawn(self._watch(host))
            yield
            watching.cancel()

    async def _watch(self, host: Host) -> None:
        announced = False
        while True:
            for child in self._children:
                if not child.running:
                    if not announced:
                        raise CannotStart(f"{child.name} could not start. The end of {child.log}:\n{child.log_tail(5)}")
                    click.echo(f"{child.name} ended with code {child.returncode}; starting it again.", err=True)
                    child.start()
                self._ready[child.name] = await child.is_ready(self._http)
            all_ready = all(check() for check in host.ready.values())
            if all_ready and not announced:
                announced = True
                host.spawn(self._on_ready(host, self._url))
            await asyncio.sleep(3 if all_ready else 0.3)

    async def _forward(self, simulator: Child, request: web.Request) -> web.Response:
        url, body = simulator.url + request.raw_path, await request.read()
        async with self._http.request(request.method, url, data=body) as answer:
            return web.Response(body=await answer.read(), status=answer.status, content_type=answer.content_type)
