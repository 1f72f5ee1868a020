"""With a port of their own, the probes and metrics are not on the one that an ingress exposes."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp

from splitroute_common import host as hosting
from splitroute_stack.ports import free_port


async def test_probes_and_metrics_move_to_their_own_port(monkeypatch, logged, until):
    @asynccontextmanager
    async def recovering(host):
        host.ready["has recovered"] = lambda: False
        yield

    async def status(port, path):
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}/{path}") as answer:
            return answer.status

    monkeypatch.setattr(hosting, "_calm_the_collector", lambda: None)
    port, probe_port, paths = free_port(), free_port(), ("healthz", "readyz", "metrics")
    host = hosting.Host(probe_port)
    serving = asyncio.create_task(host.run([recovering], "127.0.0.1", port))
    await until(lambda: logged or serving.done())
    try:
        assert [await status(probe_port, path) for path in paths] == [200, 503, 200]
        assert [await status(port, path) for path in paths] == [404, 404, 404]
    finally:
        host.stop()
        await serving
