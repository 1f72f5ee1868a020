"""Signing in, by password or through the identity provider, and out."""

from aiohttp import web

from splitroute_console.web import cookies, oidc
from splitroute_console.web.api import Json, Refused
from splitroute_console.web.site import ANYONE, Site
from splitroute_console.web.visit import Visit, own_page, url

_ATTEMPT_S = 600


def add_to(site: Site) -> None:
    site.get("/sign-in", show, ANYONE)
    site.post("/sign-in", by_password, ANYONE, show)
    site.get("/sign-in/oidc", to_provider, ANYONE)
    site.get("/sign-in/callback", from_provider, ANYONE)
    site.post("/sign-out", sign_out, "self")


async def show(visit: Visit) -> web.Response:
    methods = await visit.api.get("/admin/sign-in")
    return visit.page("sign_in.html", has_oidc=bool(methods["oidc"]), next=own_page(visit.query("next")))


async def by_password(visit: Visit) -> web.Response:
    body = {"login": visit.typed("login"), "password": visit.form.get("password", "")}
    return _begin(visit, await visit.api.post("/admin/sign-in", body), visit.query("next"))


async def to_provider(visit: Visit) -> web.Response:
    attempt = oidc.Attempt.begin(own_page(visit.query("next")))
    response = visit.redirect(await oidc.authorization_url(visit, attempt))
    visit.cookies.write(response, "visitor", visit.visitor)
    visit.cookies.write(response, "oidc", cookies.packed(visit.visitor, attempt), _ATTEMPT_S)
    return response


async def from_provider(visit: Visit) -> web.Response:
    attempt = cookies.unpacked(visit.visitor, visit.cookies.read(visit.request, "oidc"), oidc.Attempt)
    try:
        if attempt is None or not cookies.same(visit.query("state"), attempt.state):
            raise Refused(400, "OIDC_STATE", "That sign-in was not begun in this browser, or took too long. Try again")
        if not visit.query("code"):
            raise Refused(401, "SIGN_IN_FAILED", "The identity provider did not sign you in")
        body = {"id_token": await oidc.id_token_for(visit, attempt, visit.query("code")), "nonce": attempt.nonce}
        response = _begin(visit, await visit.api.post("/admin/sign-in/oidc", body), attempt.next)
    except Refused as refusal:
        visit.refusal = refusal
        response = await show(visit)
    visit.cookies.clear(response, "oidc")
    return response


async def sign_out(visit: Visit) -> web.Response:
    await visit.api.post("/admin/sign-out")
    response = visit.redirect(url("sign-in"))
    visit.cookies.clear(response, "session")
    return response


def _begin(visit: Visit, session: Json, next_page: str) -> web.Response:
    response = visit.redirect(own_page(next_page))
    visit.cookies.write(response, "session", session["token"])
    return response
