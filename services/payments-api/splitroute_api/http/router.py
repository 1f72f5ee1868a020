"""Wraps each route in authentication, refusals, logs and metrics.

This is not middleware, because the webhook ingress may share the application and takes no API key.
"""

import hmac
import time
from collections.abc import Awaitable, Callable, Sequence

from aiohttp import web
from aiohttp.typedefs import Handler

from splitroute_api import metrics
from splitroute_api.http.answers import refused, success
from splitroute_api.http.call import Call
from splitroute_api.queries import DATABASE_FAILURES
from splitroute_api.refusal import Refusal
from splitroute_common.logs import about, log

# Returns the JSON of the answer's `data`, or raises a Refusal.
Route = Callable[[Call], Awaitable[bytes]]


class Router:
    def __init__(self, app: web.Application, api_keys: Sequence[str]) -> None:
        self._routes = app.router
        self._api_keys = [_header_bytes(key) for key in api_keys]
        # aiohttp tries longer prefixes first, so this hides no route that another service adds later.
        self._catch_all = self._routes.add_route("*", r"/api/{rest:[\s\S]*}", self._unmatched).resource

    def add(self, method: str, path: str, route: Route) -> None:
        handler = self._handler(method, f"/api/v1{path}", route)
        self._routes.add_route(method, f"/api/v1{path}", handler)
        if path.startswith("/payment/"):
            self._routes.add_route(method, f"/api{path}", handler)
        elif path.startswith("/admin/"):
            self._routes.add_route(method, path, handler)

    def _handler(self, method: str, template: str, route: Route) -> Handler:
        observe_seconds = metrics.REQUEST_SECONDS.labels(method, template).observe
        count_success = metrics.REQUESTS.labels(method, template, 200).inc

        async def handle(request: web.Request) -> web.Response:
            started, call = time.monotonic(), Call(request)
            try:
                self._check_api_key(request)
                response = success(await route(call))
                count_success()
            except Exception as error:
                response = refused(_report(error, method, template, call.key))
                if request.content.exception() or not request.content.is_eof():
                    response.force_close()  # the rest of this body stands between us and the next request
            observe_seconds(time.monotonic() - started)
            return response

        return handle

    def _check_api_key(self, request: web.Request) -> None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        offered, known = _header_bytes(token.strip()), False
        for key in self._api_keys:
            known |= hmac.compare_digest(offered, key)
        if not known or scheme.lower() != "bearer":
            raise Refusal(401, "UNAUTHORIZED", "Send a valid API key in the header `Authorization: Bearer <key>`")

    async def _unmatched(self, request: web.Request) -> web.Response:
        allowed: set[str] = set()
        for resource in self._routes.resources():
            if resource is not self._catch_all:
                allowed |= (await resource.resolve(request))[1]
        methods = ", ".join(sorted(allowed))
        refusal = (
            Refusal(405, "METHOD_NOT_ALLOWED", f"This path takes {methods}")
            if allowed
            else Refusal(404, "ROUTE_NOT_FOUND", "There is no route at this path")
        )
        response = refused(_report(refusal, "any", "unmatched", ""))
        if allowed:
            response.headers["Allow"] = methods
        return response


def _header_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _report(error: Exception, method: str, template: str, key: str) -> Refusal:
    """Logs and counts a request that did not succeed, and says how to answer it."""
    context = {"method": method, "route": template, **(about(key) if key else {})}
    if isinstance(error, Refusal):
        refusal = error
        write = log.warning if refusal.status >= 500 else log.info
        write("request_refused", status=refusal.status, code=refusal.code, **context)
    elif isinstance(error, DATABASE_FAILURES):
        refusal = Refusal(503, "DATABASE_UNAVAILABLE", "The database is not answering. The request is safe to repeat")
        log.warning("database_unavailable", error=str(error), **context)
    else:
        refusal = Refusal(500, "INTERNAL_ERROR", "The request failed unexpectedly. It is safe to repeat")
        log.error("request_failed", exc_info=error, **context)
    metrics.REQUESTS.labels(method, template, refusal.status).inc()
    metrics.REFUSALS.labels(refusal.code).inc()
    return refusal
