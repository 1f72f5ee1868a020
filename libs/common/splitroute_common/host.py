"""The process around a service: its HTTP port, probes, metrics, background tasks and shutdown."""

import asyncio
import gc
import signal
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Any

from aiohttp import web
from prometheus_client import Gauge
from prometheus_client.aiohttp import make_aiohttp_handler

from splitroute_common.connections import Connections
from splitroute_common.listening import listening
from splitroute_common.logs import log
from splitroute_common.settings import CannotStart

Check = Callable[[], bool]

_READY = Gauge("splitroute_ready", "1 while /readyz answers 200")


class Host:
    """A service adds its routes to `app` and its checks to `ready` and `alive` while it is entered."""

    def __init__(self, probe_port: int | None = None) -> None:
        """With `probe_port`, the probes and metrics are served there alone, so that all of `app` can be exposed."""
        self.app = web.Application()
        self._probe_port = probe_port
        self._probes = web.Application() if probe_port else self.app
        self.ready: dict[str, Check] = {}
        self.alive: dict[str, Check] = {}
        self._stopping = asyncio.Event()
        self._failure: BaseException | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._probes.router.add_get("/healthz", self._probe(self.alive))
        self._probes.router.add_get("/readyz", self._probe(self.ready))
        self._probes.router.add_get("/metrics", make_aiohttp_handler())

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Runs work in the background until every service has been left. If it raises, the process stops."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def stop(self, failure: BaseException | None = None) -> None:
        self._failure = self._failure or failure
        self._stopping.set()

    @property
    def failed(self) -> bool:
        return self._failure is not None

    async def run(self, services: Sequence["Service"], address: str, port: int) -> None:
        """Serves until SIGTERM, SIGINT or a failure, which it raises."""
        for signum in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(signum, self.stop)
        _READY.set_function(lambda: all(check() for check in self.ready.values()))
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._cancel_tasks)
            for service in services:
                await stack.enter_async_context(service(self))
            if self._probe_port:
                await _listen(stack, self._probes, address, self._probe_port)
            await _listen(stack, self.app, address, port)
            _calm_the_collector()
            log.info("started", port=port)
            await self._stopping.wait()
        if self._failure:
            raise self._failure

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            self.stop(task.exception())

    async def _cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    @staticmethod
    def _probe(checks: dict[str, Check]) -> Callable[[web.Request], Coroutine[Any, Any, web.Response]]:
        async def answer(_: web.Request) -> web.Response:
            failing = [name for name, check in checks.items() if not check()]
            return web.json_response({"failing": failing}, status=503 if failing else 200)

        return answer


# Entering must be quick, so that probes are answered during a long recovery: slow work goes to `Host.spawn`.
Service = Callable[[Host], AbstractAsyncContextManager[None]]


async def _listen(stack: AsyncExitStack, app: web.Application, address: str, port: int) -> None:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=10)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    assert runner.server is not None
    try:
        await stack.enter_async_context(listening(Connections(runner.server).open, address, port))
    except OSError as error:
        raise CannotStart(f"cannot listen on {address}:{port}: {error.strerror}") from error


def _calm_the_collector() -> None:
    """Batches allocate many short-lived objects, and the default thresholds would rescan them constantly."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
