"""The one way in which services make HTTP calls."""

import httpx
from httpx_aiohttp import AiohttpTransport

CONNECT_TIMEOUT_S = 5


def http_transport(connections: int) -> httpx.AsyncBaseTransport:
    """aiohttp's pool, which costs a seventh of httpx's own. Callers set a time limit around the whole call."""
    return AiohttpTransport(limits=httpx.Limits(max_connections=connections, keepalive_expiry=4))
