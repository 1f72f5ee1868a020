"""One request: who makes it, what they typed, and the ways to answer."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import aiohttp
import jinja2
from aiohttp import web

from splitroute_console.settings import ConsoleSettings
from splitroute_console.web import cookies
from splitroute_console.web.api import Api, Json, Refused, path
from splitroute_console.web.forms import Form

ROOT = "/console"

Tone = Literal["good", "wait", "bad"]

_OWN_PAGE = re.compile(rf"{ROOT}/(?!.*(?:\.|%2e){{2}})[A-Za-z0-9_.~%/?&=+:@,-]{{0,2000}}", re.IGNORECASE | re.ASCII)
_FLASH_S, _FLASH_CHARACTERS_MAX = 60, 500


def url(*segments: object, **query: object) -> str:
    return ROOT + path(*segments or [""], **query)


def own_page(typed: str) -> str:
    """Where to go back to, which is never outside the console."""
    return typed if _OWN_PAGE.fullmatch(typed) else url()


class Visit:
    def __init__(
        self, request: web.Request, settings: ConsoleSettings, http: aiohttp.ClientSession, pages: jinja2.Environment
    ) -> None:
        self.request, self.settings, self.http, self._pages = request, settings, http, pages
        self.cookies = cookies.Cookies(settings.has_secure_cookies)
        self.token = self.cookies.read(request, "session")
        self.visitor = self.cookies.read(request, "visitor") or secrets.token_urlsafe(32)
        self.user: Json | None = None
        self.form: dict[str, str] = {}
        self.files: dict[str, bytes] = {}
        self.refusal: Refused | None = None
        hops = [*request.headers.getall("X-Forwarded-For", []), request.remote or ""]
        headers = {"X-Forwarded-For": ", ".join(hops).encode("ascii", "replace").decode()}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        self.api = Api(http, str(settings.api_url).rstrip("/"), headers)

    @property
    def csrf(self) -> str:
        return cookies.csrf_token(self._secret)

    @property
    def here(self) -> str:
        return self.request.raw_path

    @property
    def wants_fragment(self) -> bool:
        """The page's script is asking, and will put the answer in place."""
        return self.request.headers.get("X-Fragment") == "1"

    def can(self, permission: str) -> bool:
        return self.user is not None and permission in self.user["permissions"]

    def part(self, name: str) -> str:
        return self.request.match_info[name]

    def query(self, name: str) -> str:
        return self.request.query.get(name, "").strip()

    def typed(self, name: str) -> str:
        return self.form.get(name, "").strip()

    def form_at(self, action: str) -> Form:
        if self.refusal and action.partition("?")[0] == url(*self.request.rel_url.parts[2:]):
            return Form(action, self.csrf, self.form, self.refusal)
        return Form(action, self.csrf, {}, None)

    def page(self, template: str, /, status: int | None = None, **values: object) -> web.Response:
        sent = self.cookies.read(self.request, "flash")
        flash = cookies.unpacked(self._secret, sent, tuple[str, str]) if sent else None
        html = self._pages.get_template(template).render(values, visit=self, flash=flash)
        status = status or (self.refusal.status if self.refusal else 200)
        response = web.Response(body=html.encode(errors="replace"), status=status, content_type="text/html")
        response.charset = "utf-8"
        if sent:
            self.cookies.clear(response, "flash")
        if self.user is None:
            self.cookies.write(response, "visitor", self.visitor)
        return response

    @contextmanager
    def showing_refusal(self) -> Iterator[None]:
        """For a form that is sent by GET: if what was typed is refused, the page goes on to say why."""
        try:
            yield
        except Refused as refusal:
            if refusal.status not in (404, 409, 422):
                raise
            self.refusal = refusal

    def redirect(self, location: str, message: str = "", tone: Tone = "good") -> web.Response:
        """The message is shown once, at the top of the next page."""
        response = web.Response(status=303, headers={"Location": location})
        if message:
            flash = cookies.packed(self._secret, (tone, message[:_FLASH_CHARACTERS_MAX]))
            self.cookies.write(response, "flash", flash, _FLASH_S)
        return response

    @property
    def _secret(self) -> str:
        return self.token if self.user else self.visitor
