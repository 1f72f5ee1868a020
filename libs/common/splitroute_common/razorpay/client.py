"""Requests to Razorpay. Nothing is retried here, since only the engine knows whether that is safe."""

import base64
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import aiohttp
import httpx
import msgspec

from splitroute_common.http import CONNECT_TIMEOUT_S, http_transport
from splitroute_common.razorpay.entities import Collection
from splitroute_common.razorpay.errors import Deferred, OutcomeUnknown, RazorpayError, Refused
from splitroute_common.settings import RazorpaySettings

T = TypeVar("T")

_PAGE_SIZE = 100
_PAGES_MAX = 10
_RETRY_AFTER_S_MAX = 60
_BAD_CREDENTIALS = ("api key provided is invalid", "api secret provided is invalid", "authentication failed")


class _Error(msgspec.Struct):
    description: str


class _ErrorBody(msgspec.Struct):
    error: _Error


class Razorpay:
    def __init__(self, http: httpx.AsyncBaseTransport, settings: RazorpaySettings) -> None:
        self._http = http
        self._base_url = str(settings.razorpay_base_url).rstrip("/")
        key = f"{settings.razorpay_key_id}:{settings.razorpay_key_secret.get_secret_value()}"
        self._headers = {
            "Authorization": f"Basic {base64.b64encode(key.encode()).decode()}",
            "Content-Type": "application/json",
            "User-Agent": "splitroute",
        }

    async def get(self, path: str, answer: type[T]) -> T:
        try:
            return await self._request("GET", path, answer, None, {})
        except OutcomeUnknown as error:  # a read moves nothing
            raise Deferred(str(error), outage=error.outage) from error

    async def get_all(self, path: str, item: type[T]) -> list[T]:
        page_type: Any = Collection[item]  # type: ignore[valid-type]
        items: list[T] = []
        for _ in range(_PAGES_MAX):
            page: Collection[T] = await self.get(f"{path}?count={_PAGE_SIZE}&skip={len(items)}", page_type)
            items += page.items
            if len(page.items) < _PAGE_SIZE:
                return items
        raise Deferred(f"Razorpay lists more than {len(items)} items for one order")

    async def post(self, path: str, body: object, answer: type[T], headers: dict[str, str] | None = None) -> T:
        return await self._request("POST", path, answer, msgspec.json.encode(body), headers or {})

    async def patch(self, path: str, body: object, answer: type[T]) -> T:
        return await self._request("PATCH", path, answer, msgspec.json.encode(body), {})

    async def _request(self, method: str, path: str, answer: type[T], body: bytes | None, extra: dict[str, str]) -> T:
        request = httpx.Request(
            method,
            self._base_url + path,
            content=body,
            headers=self._headers | extra,
            extensions={"timeout": {"connect": CONNECT_TIMEOUT_S}},
        )
        try:
            response = await self._http.handle_async_request(request)
            await response.aread()
        except (httpx.HTTPError, aiohttp.ClientError) as error:
            # The transport calls a connection that broke after sending a ConnectError too, so its cause decides.
            if isinstance(error.__cause__, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
                raise Deferred("could not connect to Razorpay", outage=True) from error
            raise OutcomeUnknown("the connection to Razorpay broke", outage=True) from error
        if not response.is_success:
            raise _failure(response)
        try:
            return msgspec.json.decode(response.content, type=answer)
        except (msgspec.MsgspecError, UnicodeDecodeError) as error:
            raise OutcomeUnknown(f"Razorpay's answer could not be read: {error}") from error


@asynccontextmanager
async def connect(settings: RazorpaySettings) -> AsyncIterator[Razorpay]:
    async with http_transport(settings.razorpay_concurrency) as http:
        yield Razorpay(http, settings)


def _failure(response: httpx.Response) -> RazorpayError:
    status = response.status_code
    if status == 429:
        asked = response.headers.get("Retry-After", "")
        wait_s = min(int(asked), _RETRY_AFTER_S_MAX) if asked.isascii() and asked.isdigit() else 0
        return Deferred("Razorpay is throttling us", outage=True, retry_after_s=wait_s)
    try:
        refusal = Refused(msgspec.json.decode(response.content, type=_ErrorBody).error.description)
    except (msgspec.MsgspecError, UnicodeDecodeError):
        return OutcomeUnknown(f"Razorpay answered {status}", outage=True)
    if status == 401 or refusal.says(*_BAD_CREDENTIALS):
        return Deferred("Razorpay does not accept RAZORPAY_KEY_ID and RAZORPAY_KEY_SECRET", outage=True)
    if status in (408, 409) or not 400 <= status < 500:
        return OutcomeUnknown(f"Razorpay answered {status}: {refusal}", outage=status != 409)
    return Deferred(str(refusal)) if refusal.says("operation is in progress") else refusal
