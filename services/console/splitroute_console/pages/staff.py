"""Who may sign in, and as what."""

from aiohttp import web

from splitroute_console.web.api import Refused, path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url

ROLES = [(role, role.capitalize()) for role in ("viewer", "support", "finance", "admin")]


def add_to(site: Site) -> None:
    icon = "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20c1-6 14-6 15 0"
    site.menu("System", "Staff", "/staff", "staff:manage", icon)
    site.get("/staff", listing, "staff:manage")
    site.post("/staff", add, "staff:manage", listing)
    site.get("/staff/{username}", show, "staff:manage")
    site.post("/staff/{username}", change, "staff:manage", show)
    site.post("/staff/{username}/password", set_password, "staff:manage", show)
    site.post("/staff/{username}/sign-out", sign_out, "staff:manage", show)


async def listing(visit: Visit) -> web.Response:
    return visit.page("people/staff.html", **await visit.api.get("/admin/staff"), roles=ROLES)


async def add(visit: Visit) -> web.Response:
    body = {name: visit.typed(name) for name in ("username", "email", "role")}
    user = await visit.api.post("/admin/staff", body | {"password": visit.form.get("password") or None})
    return visit.redirect(url("staff"), f"Added {user['username']}")


async def show(visit: Visit) -> web.Response:
    for user in (await visit.api.get("/admin/staff"))["staff"]:
        if user["username"] == visit.part("username"):
            return visit.page("people/member.html", member=user, roles=ROLES)
    raise Refused(404, "USER_NOT_FOUND", "There is no such member of staff")


async def change(visit: Visit) -> web.Response:
    body = {"role": visit.typed("role"), "disabled": visit.typed("access") == "disabled"}
    await visit.api.send("PATCH", _route(visit), body)
    return _back(visit, "Saved")


async def set_password(visit: Visit) -> web.Response:
    await visit.api.send("PUT", _route(visit, "password"), {"password": visit.form.get("password", "")})
    return _back(visit, "The password is set, and their sessions have ended")


async def sign_out(visit: Visit) -> web.Response:
    await visit.api.post(_route(visit, "sign-out"))
    return _back(visit, "Their sessions and tokens have ended")


def _route(visit: Visit, *more: str) -> str:
    return path("admin", "staff", visit.part("username"), *more)


def _back(visit: Visit, message: str) -> web.Response:
    return visit.redirect(url("staff", visit.part("username")), message)
