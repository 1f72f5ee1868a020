"""The platform's API keys."""

from aiohttp import web

from splitroute_console.web.api import path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url


def add_to(site: Site) -> None:
    icon = "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM11.5 12 20 4M16.5 7.5l3 3"
    site.menu("System", "API keys", "/keys", "keys:manage", icon)
    site.get("/keys", listing, "keys:manage")
    site.post("/keys", make, "keys:manage", listing)
    site.post("/keys/{id}/revoke", revoke, "keys:manage", listing)


async def listing(visit: Visit) -> web.Response:
    return visit.page("people/keys.html", **await visit.api.get("/admin/api-keys"))


async def make(visit: Visit) -> web.Response:
    """Answers with the key itself, which must not pass through a cookie or an address."""
    scopes = [name.removeprefix("scope.") for name in visit.form if name.startswith("scope.")]
    made = await visit.api.post("/admin/api-keys", {"name": visit.typed("name"), "scopes": scopes})
    return visit.page("people/secret.html", what="key", secret=made["key"], back=("API keys", url("keys")))


async def revoke(visit: Visit) -> web.Response:
    await visit.api.send("DELETE", path("admin", "api-keys", visit.part("id")))
    return visit.redirect(url("keys"), "Revoked")
