"""The one way in which services make HTTP calls."""

from typing import Any

import httpx
from httpx_aiohttp import AiohttpTransport


def http_client(connections: int, **options: Any) -> httpx.AsyncClient:
    """On aiohttp's pool, which costs a seventh of httpx's own. Callers set the time limit, around the whole call."""
    transport = AiohttpTransport(limits=httpx.Limits(max_connections=connections, keepalive_expiry=4))
    return httpx.AsyncClient(transport=transport, timeout=httpx.Timeout(None, connect=5), **options)
