"""Asks a service how it is from a thread, so that a busy load generator is not taken for a silent service."""

import asyncio
import re
from contextlib import closing
from http.client import HTTPConnection, HTTPException

_TIMEOUT_S = 5


async def is_ready(child):
    return await asyncio.to_thread(_get, child, "/readyz") is not None


async def owned_partitions(child):
    """0 while the process is not answering."""
    metrics = await asyncio.to_thread(_get, child, "/metrics") or ""
    return sum(map(float, re.findall(r"^splitroute_owned_partitions\S* (\S+)$", metrics, re.MULTILINE)))


def _get(child, path):
    try:
        with closing(HTTPConnection(child.url.removeprefix("http://"), timeout=_TIMEOUT_S)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.read().decode() if response.status == 200 else None
    except (OSError, HTTPException):
        return None
