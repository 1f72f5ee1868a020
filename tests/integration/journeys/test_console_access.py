"""Every route of the console, tried by every kind of caller."""

import asyncio
import re
import time

import jwt
import pytest

from integration.visitor import Visitor
from splitroute_console.app import make_site
from splitroute_console.settings import ConsoleSettings

ROLES = ("viewer", "support", "finance", "admin")

# The least that each route needs. Its forms are sent empty and its ids name nothing, so nothing changes.
ROUTES = {
    "nobody": "GET /static/{name}, GET /sign-in, POST /sign-in, GET /sign-in/oidc, GET /sign-in/callback",
    "viewer": """
        GET /, GET /search, POST /search, GET /orders, GET /orders/{id}, GET /attention,
        GET /approvals, POST /approvals/{id}/approve, POST /approvals/{id}/decline,
        GET /payees, GET /restaurants/{id}, GET /drivers/{id}, GET /lanes,
        GET /settings, GET /settings/razorpay, GET /settings/fees,
        GET /account, POST /account/password, POST /account/tokens, POST /account/tokens/{id}/revoke,
        GET /balances, GET /payouts, GET /payouts/{id}, GET /disputes, GET /orders/{id}/disputes/{dispute},
        GET /reconciliations, GET /reconciliations/{id}, GET /settlements, GET /settlements/{id},
        GET /reports, GET /reports/{name}, GET /restaurants/{id}/statement, GET /drivers/{id}/statement,
        GET /rules, GET /rules/quote,
        POST /sign-out
    """,
    "support": """
        GET /orders/{id}/actions/{action}, POST /orders/{id}/actions/{action},
        GET /orders/{id}/amounts/{action}, POST /orders/{id}/amounts/{action},
        POST /attention/retry, POST /attention/{id}/retry, POST /attention/{id}/assign, POST /attention/{id}/close,
        GET /attention/replay, POST /attention/replay,
        POST /restaurants/{id}/retry, GET /restaurants/{id}/correct, POST /restaurants/{id}/correct,
        POST /drivers/{id}/retry, GET /drivers/{id}/correct, POST /drivers/{id}/correct
    """,
    "finance": """
        GET /audit, POST /settings/confirmation, POST /settings/answer-times,
        GET /settings/fees/edit, POST /settings/fees/edit,
        POST /restaurants/{id}/freeze, POST /restaurants/{id}/deposit, POST /restaurants/{id}/adjust,
        POST /drivers/{id}/freeze, POST /drivers/{id}/deposit, POST /drivers/{id}/adjust,
        POST /payouts, POST /payouts/{id}/request, POST /payouts/{id}/file, POST /payouts/{id}/answer,
        POST /payouts/{id}/record, GET /payouts/{id}/lines/{reference}, POST /payouts/{id}/lines/{reference},
        POST /reconciliations, POST /periods/close, GET /rules/edit, POST /rules/edit
    """,
    "admin": """
        GET /customers/{id}/erase, POST /customers/{id}/erase, GET /restaurants/{id}/erase,
        POST /restaurants/{id}/erase, GET /drivers/{id}/erase, POST /drivers/{id}/erase,
        POST /lanes/{lane}, POST /settings/razorpay,
        GET /staff, POST /staff, GET /staff/{username}, POST /staff/{username},
        POST /staff/{username}/password, POST /staff/{username}/sign-out,
        GET /keys, POST /keys, POST /keys/{id}/revoke
    """,
}
NEEDS = {tuple(route.split()): least for least, routes in ROUTES.items() for route in routes.split(",")}
SIGN_OUT = ("POST", "/sign-out")


def test_every_route_is_listed():
    routes = make_site(ConsoleSettings(), None).app.router.routes()

    assert {(route.method, route.resource.canonical) for route in routes if route.method != "HEAD"} == set(NEEDS)


async def outcome(who, route, csrf, **headers):
    method, template = route
    address = "/console" + re.sub(r"{\w+}", "nothing", template) + "?kind=nothing" * template.endswith("n/retry")
    # An empty form would ask for a reconciliation.
    page = await who.request(
        method, address, {"csrf": csrf, "since": "nothing"} if method == "POST" else None, **headers
    )
    assert page.status != 500, route
    assert page.headers["Cache-Control"] == "no-store"
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    if page.location.startswith("/console/sign-in") and (route != SIGN_OUT or "ended" in page.location or not csrf):
        return "signed out"
    if page.status == 403:
        return "forged" if "That form has expired" in page.text else "forbidden"
    return "admitted"


@pytest.mark.parametrize("role", ROLES)
async def test_a_role_reaches_its_routes_and_posts_only_with_its_own_csrf_token(visitor, role):
    who, other = await visitor(role), await visitor(role)
    allowed = ("nobody", *ROLES[: ROLES.index(role) + 1])
    routes = [route for route in NEEDS if route not in (SIGN_OUT, ("POST", "/sign-in"))]
    posts = [route for route in NEEDS if route[0] == "POST"]

    for wrong in ("", other.csrf):
        found = await asyncio.gather(*(outcome(who, route, wrong) for route in posts))
        assert dict(zip(posts, found, strict=True)) == dict.fromkeys(posts, "forged")
    found = await asyncio.gather(*(outcome(who, route, who.csrf) for route in routes))
    assert dict(zip(routes, found, strict=True)) == {
        route: "admitted" if NEEDS[route] in allowed else "forbidden" for route in routes
    }
    stolen = Visitor(who._http, who.origin, who.cookies["splitroute_session"])
    assert await outcome(who, SIGN_OUT, who.csrf) == "admitted"
    assert await outcome(stolen, ("GET", "/"), "") == "signed out"


@pytest.mark.parametrize("caller", ["nobody", "unknown token", "platform key", "customer's JWT"])
async def test_whoever_is_not_staff_reaches_only_the_sign_in(cluster, client, caller):
    claims = {"sub": "c1", "role": "customer", "aud": "splitroute", "exp": time.time() + 600}
    token = {
        "unknown token": "unknown",
        "platform key": cluster.env["SPLITROUTE_API_KEY"],
        "customer's JWT": jwt.encode(claims, jwt.Key.load(cluster.env["SPLITROUTE_JWT_SECRET"], "HS256")),
    }.get(caller)

    async def attempt(route, with_csrf):
        who = Visitor(client.http, cluster.replicas["console"][0].url, token)
        return await outcome(who, route, who.csrf if token and with_csrf else "", Authorization=f"Bearer {token}")

    tried = [(route, with_csrf) for route in NEEDS for with_csrf in (False, True)[: 1 + (route[0] == "POST")]]
    found = await asyncio.gather(*(attempt(*each) for each in tried))

    public = {"GET": "admitted", "POST": "forged"}
    assert dict(zip(tried, found, strict=True)) == {
        (route, with_csrf): public[route[0]] if NEEDS[route] == "nobody" else "signed out" for route, with_csrf in tried
    }
