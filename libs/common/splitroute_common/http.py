"""Connections for calls to the platform."""

import httpx
from httpx_aiohttp import AiohttpTransport

# Shorter than servers commonly allow, so that a request is seldom sent on a connection that is closing.
KEEP_ALIVE_S = 4


def http_transport(connections: int) -> httpx.AsyncBaseTransport:
    """aiohttp's pool, which costs a seventh of httpx's own. Callers set a time limit around the whole call."""
    return AiohttpTransport(limits=httpx.Limits(max_connections=connections, keepalive_expiry=KEEP_ALIVE_S))
