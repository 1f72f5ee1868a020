"""Wraps each route in admission, authentication, refusals, logs and metrics.

This is not middleware, because the webhook ingress may share the application and takes no API key.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from aiohttp import web
from aiohttp.typedefs import Handler

from splitroute_api import metrics
from splitroute_api.access.callers import Callers, claims_staff
from splitroute_api.access.rules import Access, Principal, lacks_permission
from splitroute_api.http import cors
from splitroute_api.http.answers import refused, success
from splitroute_api.http.call import Call, PublicCall
from splitroute_api.http.rooms import Rooms, overloaded
from splitroute_api.queries import DATABASE_FAILURES
from splitroute_api.refusal import Refusal
from splitroute_api.staff.tokens import STAFF_TOKEN_PREFIX
from splitroute_common import tracing
from splitroute_common.admission import Full, Stay
from splitroute_common.logs import about, log

# Returns the JSON of the answer's `data`, or a whole response of any other kind, or raises a Refusal.
Route = Callable[[Call], Awaitable[bytes | web.StreamResponse]]


@dataclass(frozen=True)
class Endpoint:
    method: str
    template: str
    access: Access
    route: Route


class Router:
    def __init__(self, app: web.Application, callers: Callers, cors_origins: Sequence[str]) -> None:
        self._cors_origins = cors_origins
        self.endpoints: list[Endpoint] = []
        self._routes = app.router
        self._callers = callers
        self._rooms = Rooms(app)
        # aiohttp tries longer prefixes first, so this hides no route that another service adds later.
        self._catch_all = self._routes.add_route("*", r"/api/{rest:[\s\S]*}", self._unmatched).resource

    def add(self, method: str, path: str, route: Route, access: Access) -> None:
        if path.startswith("/admin/") and (access.scope or access.people):
            raise ValueError(f"{path} is an admin route, so only staff may call it")
        self.endpoints.append(Endpoint(method, f"/api/v1{path}", access, route))
        handler = self._handler(method, f"/api/v1{path}", route, access)
        if access.people and self._cors_origins:
            handler = cors.shared_with(self._cors_origins, handler)
            self._mount("OPTIONS", path, cors.shared_with(self._cors_origins, cors.preflight))
        self._mount(method, path, handler)

    def _mount(self, method: str, path: str, handler: Handler) -> None:
        self._routes.add_route(method, f"/api/v1{path}", handler)
        if path.startswith("/payment/"):
            self._routes.add_route(method, f"/api{path}", handler)
        elif path.startswith("/admin/"):
            self._routes.add_route(method, path, handler)

    def _handler(self, method: str, template: str, route: Route, access: Access) -> Handler:
        observe_seconds = metrics.REQUEST_SECONDS.labels(method, template).observe
        count_success = metrics.REQUESTS.labels(method, template, 200).inc
        room, staff_room = self._rooms.of(method, access), self._rooms.staff

        async def handle(request: web.Request) -> web.StreamResponse:
            authorization, outcome = request.headers.get("Authorization", ""), "done"
            try:
                if access.public:
                    call: Call = await PublicCall.admitted(request, room)
                elif STAFF_TOKEN_PREFIX in authorization and claims_staff(authorization):  # the quick test first
                    call = Call(request, Stay(staff_room))
                else:
                    call = Call(request, Stay(room))
            except (Full, Refusal) as error:
                return _refuse(request, _report(error, method, template, ""))
            try:
                if not access.public:
                    call.principal = await self._callers.identify(authorization)
                    if not access.admits(call.principal):
                        raise _forbidden(access, call.principal)
                answer = await route(call)
                response = success(answer) if isinstance(answer, bytes) else answer
                if response.status == 200:
                    count_success()
                else:
                    metrics.REQUESTS.labels(method, template, response.status).inc()
            except Exception as error:
                refusal = _report(error, method, template, call.key)
                response, outcome = _refuse(request, refusal), refusal.code
            finally:
                observe_seconds(call.stay.end())
            for tell in call.when_answered:
                await tell(outcome)
            return response

        return _traced(method, template, handle) if tracing.on else handle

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


ROUTER = web.AppKey("router", Router)


def _traced(method: str, template: str, handler: Handler) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        with tracing.span(f"{method} {template}", "SERVER", request.headers.get(tracing.HEADER, "")):
            response = await handler(request)
            facts = {
                "http.request.method": method,
                "http.route": template,
                "http.response.status_code": response.status,
            }
            tracing.note(facts, failed=response.status >= 500)
            return response

    return handle


def _refuse(request: web.Request, refusal: Refusal) -> web.Response:
    response = refused(refusal)
    if request.writer.output_size and request.transport:
        request.transport.abort()  # so that half of a streamed answer cannot pass for the whole
    elif request.content.exception() or not request.content.is_eof():
        response.force_close()  # the rest of this body stands between us and the next request
    return response


def _forbidden(access: Access, principal: Principal) -> Refusal:
    if principal.kind == "platform" and access.scope:
        return Refusal(403, "FORBIDDEN", f"This key lacks the scope {access.scope}")
    if principal.kind == "staff" and access.permission:
        return lacks_permission(principal, access.permission)
    return Refusal(403, "FORBIDDEN", f"This route does not answer to a {principal.kind} token")


def _report(error: Exception, method: str, template: str, key: str) -> Refusal:
    """Logs and counts a request that did not succeed, and says how to answer it."""
    context = {"method": method, "route": template, **(about(key) if key else {})}
    if isinstance(error, Full):
        refusal = overloaded()  # the room logs it, and not for every request
    elif isinstance(error, Refusal):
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
