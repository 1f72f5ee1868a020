"""Calls payments-api as the person who is signed in."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any
from urllib.parse import quote, urlencode

import aiohttp
import msgspec
from yarl import URL

from splitroute_common.logs import log

Json = dict[str, Any]

PREFIX = "/api/v1"

_TIMEOUT = aiohttp.ClientTimeout(total=30, connect=3)
# The API limits how long a report takes, and may say nothing while it sorts.
_FILE_TIMEOUT = aiohttp.ClientTimeout(total=None, connect=3, sock_read=3600)
_ANSWER = msgspec.json.Decoder(Json, float_hook=Decimal)
_CATCH_UP_S, _CATCH_UP_PAUSE_S = 1.5, 0.1


class Refused(Exception):
    """By the API, or by the console on reading a form. `field` is the name of the input at fault."""

    def __init__(self, status: int, code: str, message: str, field: str | None = None) -> None:
        super().__init__(code)
        self.status, self.code, self.message, self.field = status, code, message, field


def invalid(field: str, message: str) -> Refused:
    return Refused(422, "INVALID_FIELD", message, field)


def path(*segments: object, **query: object) -> str:
    """Whatever a segment holds, it stays one segment. Empty parameters are left out."""
    if any(segment in (".", "..") for segment in segments):
        raise Refused(404, "NOT_FOUND", "Nothing has such an id")
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, errors="replace")
    joined = "".join(f"/{quote(str(segment), safe='', errors='replace')}" for segment in segments)
    return f"{joined}?{given}" if given else joined


@dataclass(frozen=True)
class Api:
    """Routes are under `/api/v1`, and built with `path` if they hold anything that was typed."""

    http: aiohttp.ClientSession
    base_url: str
    headers: Mapping[str, str]

    async def get(self, route: str) -> Json:
        return await self.send("GET", route)

    async def post(self, route: str, body: Json | None = None) -> Json:
        return await self.send("POST", route, body)

    async def send(self, method: str, route: str, body: Json | None = None) -> Json:
        with _or_away():
            async with await self._ask(method, route, body, _TIMEOUT) as response:
                data: Json = _ANSWER.decode(await response.read())["data"]
                return data

    async def file(self, route: str) -> aiohttp.ClientResponse:
        """Its body is unread, and the caller must close it."""
        with _or_away():
            return await self._ask("GET", route, None, _FILE_TIMEOUT)

    def once(self, idempotency_key: str) -> "Api":
        return replace(self, headers={**self.headers, "Idempotency-Key": idempotency_key})

    async def catch_up(self, route: str, has_caught_up: Callable[[Json], object]) -> None:
        """Pages read the ledger, a moment behind a command. This waits briefly, so that the next one shows it."""
        deadline = time.monotonic() + _CATCH_UP_S
        try:
            while not has_caught_up(await self.get(route)):
                if time.monotonic() > deadline:
                    return
                await asyncio.sleep(_CATCH_UP_PAUSE_S)
        except Refused:
            return  # the command itself has worked

    async def _ask(
        self, method: str, route: str, body: Json | None, limits: aiohttp.ClientTimeout
    ) -> aiohttp.ClientResponse:
        url = URL(self.base_url + PREFIX + route, encoded=True)
        response = await self.http.request(
            method, url, json=body, headers=self.headers, timeout=limits, allow_redirects=False
        )
        if response.status < 300:
            return response
        async with response:
            error = _ANSWER.decode(await response.read())["errors"][0]
        raise Refused(response.status, error["code"], error["message"], error.get("field"))


@contextmanager
def _or_away() -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientError, TimeoutError, msgspec.DecodeError, KeyError) as failure:
        log.warning("api_unavailable", error=type(failure).__name__)
        raise Refused(503, "API_AWAY", "The console could not get an answer from payments-api") from None
