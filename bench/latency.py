"""Times each request of a client session, up to its answer's headers. Refusals and 503s count too."""

import time
from collections import defaultdict
from types import SimpleNamespace

import aiohttp


class Latencies:
    def __init__(self) -> None:
        self._seconds: dict[str, list[float]] = defaultdict(list)

    def trace(self) -> aiohttp.TraceConfig:
        config = aiohttp.TraceConfig()
        config.on_request_start.append(self._started)
        config.on_request_end.append(self._ended)
        return config

    def take(self) -> dict[str, list[float]]:
        """By kind of request, since the last call."""
        taken, self._seconds = self._seconds, defaultdict(list)
        return taken

    async def _started(self, _: aiohttp.ClientSession, context: SimpleNamespace, __: object) -> None:
        context.started_at = time.perf_counter()

    async def _ended(
        self, _: aiohttp.ClientSession, context: SimpleNamespace, request: aiohttp.TraceRequestEndParams
    ) -> None:
        # Creating an order waits for Razorpay as well, so it is kept apart from other commands.
        kind = "GET" if request.method == "GET" else "create-order" if request.url.name == "create-order" else "command"
        self._seconds[kind].append(time.perf_counter() - context.started_at)
