"""Requests to Razorpay. Nothing is retried here, since only the engine knows whether that is safe."""

import base64
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import aiohttp
import msgspec
from msgspec import Struct

from splitroute_common.http import http_session
from splitroute_common.razorpay.entities import Collection
from splitroute_common.razorpay.errors import Deferred, OutcomeUnknown, RazorpayError, Refused
from splitroute_common.settings import RazorpaySettings

T = TypeVar("T")

_CONNECT_TIMEOUT_S = 5
_PAGE_SIZE = 100
_PAGES_MAX = 10
_RETRY_AFTER_S_MAX = 60
_BAD_CREDENTIALS = ("api key provided is invalid", "api secret provided is invalid", "authentication failed")


class _Error(msgspec.Struct):
    description: str


class _ErrorBody(msgspec.Struct):
    error: _Error


class Answer(Struct, gc=False):
    status: int
    body: bytes
    retry_after: str = ""


# Takes the method, the path with its query, the headers and the body. Raises Deferred or OutcomeUnknown.
Exchange = Callable[[str, str, dict[str, str], bytes | None], Awaitable[Answer]]


class Razorpay:
    def __init__(self, exchange: Exchange, key_id: str, key_secret: str) -> None:
        self._exchange = exchange
        self._headers = {
            "Authorization": f"Basic {base64.b64encode(f'{key_id}:{key_secret}'.encode()).decode()}",
            "Content-Type": "application/json",
            "User-Agent": "splitroute",
        }

    async def get(self, path: str, answer: type[T]) -> T:
        try:
            return await self._request("GET", path, answer, None, {})
        except OutcomeUnknown as error:  # a read moves nothing
            raise Deferred(str(error), outage=error.outage) from error

    async def get_all(self, path: str, item: type[T], pages_max: int = _PAGES_MAX) -> list[T]:
        page_type: Any = Collection[item]  # type: ignore[valid-type]
        items: list[T] = []
        path += "&" if "?" in path else "?"
        for _ in range(pages_max):
            page: Collection[T] = await self.get(f"{path}count={_PAGE_SIZE}&skip={len(items)}", page_type)
            items += page.items
            if len(page.items) < _PAGE_SIZE:
                return items
        raise Deferred(f"Razorpay lists more than {len(items)} items, which is too many to search")

    async def post(self, path: str, body: object, answer: type[T], headers: dict[str, str] | None = None) -> T:
        return await self._request("POST", path, answer, msgspec.json.encode(body), headers or {})

    async def patch(self, path: str, body: object, answer: type[T]) -> T:
        return await self._request("PATCH", path, answer, msgspec.json.encode(body), {})

    async def _request(self, method: str, path: str, answer: type[T], body: bytes | None, extra: dict[str, str]) -> T:
        response = await self._exchange(method, path, self._headers | extra, body)
        if not 200 <= response.status < 300:
            raise _failure(response)
        try:
            return msgspec.json.decode(response.body, type=answer)
        except (msgspec.MsgspecError, UnicodeDecodeError) as error:
            raise OutcomeUnknown(f"Razorpay's answer could not be read: {error}") from error


@asynccontextmanager
async def connect(settings: RazorpaySettings) -> AsyncIterator[Razorpay]:
    base_url = str(settings.razorpay_base_url).rstrip("/")

    async def exchange(method: str, path: str, headers: dict[str, str], body: bytes | None) -> Answer:
        try:
            async with http.request(
                method, base_url + path, data=body, headers=headers, allow_redirects=False
            ) as reply:
                return Answer(reply.status, await reply.read(), reply.headers.get("Retry-After", ""))
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Deferred("could not connect to Razorpay", outage=True) from error
        except aiohttp.ClientError as error:
            raise OutcomeUnknown("the connection to Razorpay broke", outage=True) from error

    # Not httpx: over the same pool it costs more CPU, and reports a connection that broke as never made.
    async with http_session(settings.razorpay_concurrency, _CONNECT_TIMEOUT_S) as http:
        yield Razorpay(exchange, settings.razorpay_key_id, settings.razorpay_key_secret.get_secret_value())


def _failure(response: Answer) -> RazorpayError:
    status = response.status
    if status == 429:
        asked = response.retry_after
        wait_s = min(int(asked), _RETRY_AFTER_S_MAX) if asked.isascii() and asked.isdigit() else 0
        return Deferred("Razorpay is throttling us", outage=True, retry_after_s=wait_s)
    try:
        refusal = Refused(msgspec.json.decode(response.body, type=_ErrorBody).error.description)
    except (msgspec.MsgspecError, UnicodeDecodeError):
        return OutcomeUnknown(f"Razorpay answered {status}", outage=True)
    if status == 401 or refusal.says(*_BAD_CREDENTIALS):
        return Deferred("Razorpay does not accept RAZORPAY_KEY_ID and RAZORPAY_KEY_SECRET", outage=True)
    if status in (408, 409) or not 400 <= status < 500:
        return OutcomeUnknown(f"Razorpay answered {status}: {refusal}", outage=status != 409)
    return Deferred(str(refusal)) if refusal.says("operation is in progress") else refusal
