"""The commands' client of payments-api. Paths are under /api/v1, and answers are their `data`."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar
from urllib.parse import quote

import click
import httpx

from splitroute_cli import credentials
from splitroute_cli.credentials import Credentials
from splitroute_cli.reporting import Failure

T = TypeVar("T")
R = TypeVar("R")

_STREAM_WAIT_S = 3600
ATTEMPTS_MAX = 5
_RETRY_AFTER_S_MAX = 5


class Refused(Failure):
    def __init__(self, status: int, code: str, message: str) -> None:
        if code == "UNAUTHORIZED":
            message = "the API does not accept this token, which may have expired: `splitroute login` takes another"
        super().__init__(code, f"{message} ({code})")
        self.status = status


class Api:
    """Threads may share one."""

    def __init__(self, given: Credentials | None = None, *, idempotency_key: str = "", wait_s: float = 60) -> None:
        given = given or credentials.find()
        if not (given.token.isascii() and given.token.isprintable()):
            raise Failure("NOT_SIGNED_IN", "the token holds a character that no token has: copy it again")
        try:
            url = httpx.URL(given.url)
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise Failure("BAD_URL", "SPLITROUTE_URL must be like https://payments.example.com, with no user name")
        self.url = given.url
        headers = {"User-Agent": "splitroute-cli"} | ({"Authorization": f"Bearer {given.token}"} if given.token else {})
        headers |= {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        timeout, kept_open = httpx.Timeout(wait_s, connect=5), httpx.Limits(max_keepalive_connections=None)
        self._http = httpx.Client(base_url=f"{given.url}/api/v1", headers=headers, timeout=timeout, limits=kept_open)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, path: str, **query: Any) -> Any:
        return self.call("GET", path, None, **query)

    def post(self, path: str, body: object = None, **query: Any) -> Any:
        return self.call("POST", path, body, **query)

    def put(self, path: str, body: object) -> Any:
        return self.call("PUT", path, body)

    def pages(self, method: str, path: str, body: object = None, **query: Any) -> Iterator[Any]:
        """Each page of a route that answers with `next_cursor`."""
        cursor = None
        while True:
            yield (page := self.call(method, path, body, cursor=cursor, **query))
            if not (cursor := page.get("next_cursor")):
                return

    def call(self, method: str, path: str, body: object = None, /, **query: Any) -> Any:
        response = self.send(method, path, body, **query)
        try:
            return response.json()["data"]
        except (ValueError, LookupError, TypeError):
            raise self._not_the_api(response) from None

    def send(self, method: str, path: str, body: object = None, /, **query: Any) -> httpx.Response:
        """The whole of a successful answer, for one that is not JSON. A query value of None is left out."""
        return self._answer(method, path, body, query, stream=False)

    def stream(self, path: str, /, **query: Any) -> httpx.Response:
        """A successful answer whose body is still to be read. It may be long in coming."""
        self._http.timeout = httpx.Timeout(_STREAM_WAIT_S, connect=5)
        return self._answer("GET", path, None, query, stream=True)

    def _answer(self, method: str, path: str, body: object, query: dict[str, Any], *, stream: bool) -> httpx.Response:
        wanted = {name: value for name, value in query.items() if value is not None}
        for attempt in range(1, ATTEMPTS_MAX + 1):
            response = self._exchange(method, path, body, wanted, stream)
            if response.status_code != 503 or attempt == ATTEMPTS_MAX:
                break
            asked = response.headers.get("Retry-After", "")
            time.sleep(min(int(asked) if asked.isdecimal() else 1, _RETRY_AFTER_S_MAX))
        if response.is_success:
            return response
        try:
            error = response.json()["errors"][0]
            raise Refused(response.status_code, error["code"], error["message"])
        except (ValueError, LookupError, TypeError):
            raise self._not_the_api(response) from None

    def _exchange(self, method: str, path: str, body: object, query: dict[str, Any], stream: bool) -> httpx.Response:
        try:
            response = self._http.send(self._http.build_request(method, path, json=body, params=query), stream=stream)
            if not response.is_success:
                response.read()
            return response
        except (UnicodeError, httpx.InvalidURL):
            raise click.UsageError("An argument is not valid text, or is far too long.") from None
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            message = f"cannot reach the API at {self.url} ({error}): check SPLITROUTE_URL, and that it is running"
            raise Failure("API_AWAY", message) from error
        except httpx.RequestError as error:
            message = f"the API at {self.url} did not answer ({type(error).__name__}), so it may or may not have acted"
            raise Failure("NO_ANSWER", message) from error

    def _not_the_api(self, response: httpx.Response) -> Failure:
        message = f"{self.url} answered {response.status_code}, and not as payments-api does"
        return Failure("API_AWAY", f"{message}: check SPLITROUTE_URL, and that it is running")


def segment(text: str) -> str:
    """An id as one part of a path, whatever it holds."""
    if not text.strip():
        raise click.UsageError("The id is empty.")
    return quote(text.strip(), safe="", errors="replace").replace(".", "%2E")


def concurrently(work: Callable[[T], R], items: Iterable[T], at_once: int) -> Iterator[R]:
    """Results in the order of `items`, which are taken only as they are needed. An error stops what has not begun."""
    pool = ThreadPoolExecutor(at_once)
    running: deque[Future[R]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) >= 2 * at_once:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
