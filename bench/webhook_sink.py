"""Stands in for the platform's webhook endpoint."""

import asyncio
from collections import defaultdict
from typing import Self

from aiohttp import web

from splitroute_stack.ports import free_port

_DRAIN_TIMEOUT_S = 600


class WebhookSink:
    def __init__(self) -> None:
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}/"
        self._sequences: dict[str, set[int]] = defaultdict(set)
        self.count = 0

    async def __aenter__(self) -> Self:
        self._runner = web.ServerRunner(web.Server(self._receive, access_log=None))
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port).start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    async def wait_for(self, events: dict[str, int]) -> None:
        """Returns when each order's events have all come, so that a backlog is not left out of the cost."""
        async with asyncio.timeout(_DRAIN_TIMEOUT_S):
            for order_id, count in events.items():
                while len(self._sequences[order_id]) < count:  # noqa: ASYNC110
                    await asyncio.sleep(0.05)

    async def _receive(self, request: web.BaseRequest) -> web.Response:
        data = (await request.json())["data"]
        self._sequences[data.get("order_id", "")].add(data["sequence"])
        self.count += 1
        return web.Response(status=204)
