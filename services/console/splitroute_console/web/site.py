"""Routing, and the checks that every request passes. The API enforces each permission again."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import NamedTuple

import aiohttp
import jinja2
from aiohttp import web
from prometheus_client import Histogram

from splitroute_common.admission import Full, Room, Stay, rooms_behind_webhooks
from splitroute_common.logs import log
from splitroute_console.settings import ConsoleSettings
from splitroute_console.shown import words
from splitroute_console.web import cookies
from splitroute_console.web.api import Refused
from splitroute_console.web.assets import Assets
from splitroute_console.web.form_reading import FORM_BYTES_MAX, read_form
from splitroute_console.web.visit import ROOT, Visit, url

Handler = Callable[[Visit], Awaitable[web.StreamResponse]]

ANYONE = ""
# The most places and the least. Strangers have their own, so that they cannot keep out those who are signed in.
PLACES = {"pages": (1024, 64), "sign-in pages": (256, 64)}

_BUSY = "The console is busy, and nothing was changed. Try again in a moment."
_SECONDS = Histogram("splitroute_console_seconds", "Time to answer a request, the API's included", ["method", "route"])
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Route(NamedTuple):
    handler: Handler
    permission: str
    again: Handler | None = None


class MenuItem(NamedTuple):
    """`icon` is the outline of a path, 24 units square."""

    group: str
    label: str
    url: str
    permission: str
    icon: str


class Site:
    def __init__(self, settings: ConsoleSettings, http: aiohttp.ClientSession) -> None:
        self.app = web.Application()
        self._settings, self._http, assets = settings, http, Assets()
        self._menu: list[MenuItem] = []
        self._rooms = {name: Room(name, *places) for name, places in PLACES.items()}
        self.templates = jinja2.Environment(
            loader=jinja2.PackageLoader("splitroute_console"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self.templates.filters |= words.FILTERS
        self.templates.globals |= {
            "url": url,
            "key_url": lambda key, *more: url(*key.split("/", 1), *more) if "/" in key else url("orders", key, *more),
            "asset": lambda name: url("static", assets.names[name]),
            "menu": self._menu,
        }
        self.app.router.add_get("/static/{name}", assets.serve)
        self.app.on_response_prepare.append(_protect)

    def get(self, path: str, handler: Handler, permission: str) -> None:
        self._add("GET", path, Route(handler, permission))

    def post(self, path: str, handler: Handler, permission: str, again: Handler | None = None) -> None:
        """If the handler is refused, `again` draws the form's page with the reason and with what was typed."""
        self._add("POST", path, Route(handler, permission, again))

    def menu(self, group: str, label: str, path: str, permission: str, icon: str) -> None:
        self._menu.append(MenuItem(group, label, ROOT + path, permission, icon))

    def mount_on(self, outer: web.Application) -> None:
        self._add("*", "/{rest:.*}", Route(_not_found, "self"))
        for entrance in ("/", ROOT):
            outer.router.add_get(entrance, _to_console)
        rooms_behind_webhooks(outer).extend(self._rooms.values())
        outer.add_subapp(f"{ROOT}/", self.app)

    def _add(self, method: str, path: str, route: Route) -> None:
        seconds = _SECONDS.labels(method, path)
        room = self._rooms["sign-in pages" if route.permission == ANYONE else "pages"]

        async def admitted(request: web.Request) -> web.StreamResponse:
            with ExitStack() as leaving:

                def enter() -> Stay:
                    stay = Stay(room)
                    leaving.callback(lambda: seconds.observe(stay.end()))
                    return stay

                return await self._answer(route, request, enter)

        self.app.router.add_route(method, path, admitted)

    async def _answer(self, route: Route, request: web.Request, enter: Callable[[], Stay]) -> web.StreamResponse:
        visit = Visit(request, self._settings, self._http, self.templates)
        try:
            await _admit(visit, route.permission, enter)
            return await _handle(visit, route)
        except Full:
            return web.Response(status=503, text=_BUSY)
        except Refused as refusal:
            if refusal.status == 401 and route.permission != ANYONE:
                return _to_sign_in(visit)
            failure = refusal
        except Exception:
            log.exception("page_failed", route=getattr(request.match_info.route.resource, "canonical", ""))
            failure = Refused(500, "CONSOLE_ERROR", "The console could not draw this page. Its log has the reason")
        visit.refusal = None
        return visit.page("error.html", failure.status, failure=failure)


async def _admit(visit: Visit, permission: str, enter: Callable[[], Stay]) -> None:
    """No place is held for a body that a stranger has only promised."""
    if permission == ANYONE:
        await _take_form(visit)
        enter()
        return
    stay = enter()
    visit.user = await _signed_in(visit)
    if visit.request.body_exists:
        stay.hold(min(visit.request.content_length or FORM_BYTES_MAX, FORM_BYTES_MAX))
    await _take_form(visit)
    if not visit.can(permission):
        raise Refused(403, "FORBIDDEN", f"Your role lacks the permission {permission}. An admin can change your role")


async def _take_form(visit: Visit) -> None:
    if visit.request.method not in ("GET", "HEAD"):
        visit.form, visit.files = await read_form(visit.request, is_signed_in=visit.user is not None)
        if not cookies.same(visit.form.pop("csrf", ""), visit.csrf):
            raise Refused(403, "CSRF", "The form is out of date, or came from another site. Nothing was changed")


async def _signed_in(visit: Visit) -> dict[str, object]:
    try:
        if visit.token:
            return await visit.api.get("/admin/me")
    except Refused as refusal:
        if refusal.status not in (401, 403):  # 403 is for an API key or a JWT, which are nobody here
            raise
    raise Refused(401, "UNAUTHORIZED", "Sign in")


async def _handle(visit: Visit, route: Route) -> web.StreamResponse:
    try:
        return await route.handler(visit)
    except Refused as refusal:
        if route.again is None or (refusal.status == 401 and visit.user):
            raise
        visit.refusal = refusal
        return await route.again(visit)


def _to_sign_in(visit: Visit) -> web.Response:
    is_page = visit.request.method == "GET" and visit.here != url()
    response = visit.redirect(url("sign-in", next=visit.here if is_page else None, ended=1 if visit.token else None))
    if visit.token:
        visit.cookies.clear(response, "session")
    return response


async def _not_found(_: Visit) -> web.Response:
    raise Refused(404, "NOT_FOUND", "The console has no page at this address")


async def _to_console(_: web.Request) -> web.Response:
    return web.Response(status=302, headers={"Location": url()})


async def _protect(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    if response.status == 503:
        response.headers["Retry-After"] = "1"
