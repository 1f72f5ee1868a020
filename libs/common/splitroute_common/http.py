"""Connections for outgoing calls."""

import aiohttp

# Shorter than servers commonly allow, so that a request is seldom sent on a connection that is closing.
_KEEP_ALIVE_S = 4


def http_session(connections: int = 0, connect_timeout_s: float | None = None) -> aiohttp.ClientSession:
    """With no limit on connections unless one is given. Callers set a time limit around the whole call."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=connections, keepalive_timeout=_KEEP_ALIVE_S),
        timeout=aiohttp.ClientTimeout(sock_connect=connect_timeout_s),
        cookie_jar=aiohttp.DummyCookieJar(),
    )
