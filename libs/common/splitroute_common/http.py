"""Connections for calls to the platform, to providers and to the API."""

import aiohttp

# Shorter than servers commonly allow, so that a request is seldom sent on a connection that is closing.
KEEP_ALIVE_S = 4


def http_session(connections: int = 0) -> aiohttp.ClientSession:
    """With no limit on connections unless one is given. Callers set a time limit around the whole call."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=connections, keepalive_timeout=KEEP_ALIVE_S),
        timeout=aiohttp.ClientTimeout(),
        cookie_jar=aiohttp.DummyCookieJar(),
    )
