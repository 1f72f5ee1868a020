"""One's own password, sessions and personal tokens."""

from aiohttp import web

from splitroute_console.web import forms
from splitroute_console.web.api import invalid, path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url


def add_to(site: Site) -> None:
    site.get("/account", show, "self")
    site.post("/account/password", change_password, "self", show)
    site.post("/account/tokens", make_token, "self", show)
    site.post("/account/tokens/{id}/revoke", revoke_token, "self", show)


async def show(visit: Visit) -> web.Response:
    return visit.page("people/account.html", **await visit.api.get("/admin/me/tokens"))


async def change_password(visit: Visit) -> web.Response:
    body = {name: visit.form.get(name, "") for name in ("current_password", "new_password")}
    if visit.form.get("repeated", "") != body["new_password"]:
        raise invalid("repeated", "The two new passwords differ")
    await visit.api.send("PUT", "/admin/me/password", body)
    return visit.redirect(url("account"), "Your password is changed, and your other sessions and tokens have ended")


async def make_token(visit: Visit) -> web.Response:
    body = {"name": visit.typed("name"), "days": forms.whole_number(visit.typed("days"), "days")}
    made = await visit.api.post("/admin/me/tokens", body)
    return visit.page("people/secret.html", what="token", secret=made["token"], back=("Your account", url("account")))


async def revoke_token(visit: Visit) -> web.Response:
    await visit.api.send("DELETE", path("admin", "me", "tokens", visit.part("id")))
    return visit.redirect(url("account"), "Ended")
