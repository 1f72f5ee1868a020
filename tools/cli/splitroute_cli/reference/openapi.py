"""docs/openapi.json"""

import asyncio
import base64
import json
import os
import socket
from collections.abc import Coroutine
from functools import cache
from typing import Any
from unittest.mock import patch

from splitroute_api.app import service
from splitroute_api.http.router import ROUTER, Endpoint
from splitroute_api.openapi.document import describe
from splitroute_common.host import Host


class _IdleHost(Host):
    """Runs none of a service's background work."""

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        work.close()
        return super().spawn(asyncio.sleep(0))


def document() -> str:
    return json.dumps(describe(endpoints()), indent=1, ensure_ascii=False) + "\n"


@cache
def endpoints() -> list[Endpoint]:
    """From the service's own wiring. Kafka and PostgreSQL are said to be at a port of ours, which never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        settings = {
            "SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS": address,
            "SPLITROUTE_DATABASE_URL": f"postgresql://unused@{address}/unused",
            "SPLITROUTE_ENCRYPTION_KEYS": base64.b64encode(os.urandom(32)).decode(),
            "SPLITROUTE_API_KEY": os.urandom(16).hex(),
            "RAZORPAY_KEY_ID": "rzp_test_unused",
            "RAZORPAY_KEY_SECRET": "unused",
        }
        with patch.dict(os.environ, settings, clear=True):
            return asyncio.run(_wired())


async def _wired() -> list[Endpoint]:
    host = _IdleHost()
    async with service(host):
        return host.app[ROUTER].endpoints
