"""What an admin does to staff accounts."""

from dataclasses import dataclass

import msgspec

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import ROLES, staff
from splitroute_api.approvals.second_person import SecondPerson
from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import NO_FIELDS, Body
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.refusal import Refusal
from splitroute_api.staff.passwords import Passwords
from splitroute_api.staff.users import User, Users, email_of, user_exists, username_of


class _NewUser(Body):
    username: str
    email: str
    role: str
    password: str | None = None


class _Change(Body):
    role: str | None = None
    disabled: bool | None = None


class _Password(Body):
    password: str


NEW_USER = msgspec.json.Decoder(_NewUser)
CHANGE = msgspec.json.Decoder(_Change)
PASSWORD = msgspec.json.Decoder(_Password)


@dataclass(frozen=True)
class StaffRoutes:
    users: Users
    passwords: Passwords
    second_person: SecondPerson
    audit: Audit

    def add_to(self, router: Router) -> None:
        manage = staff("staff:manage")
        router.add("GET", "/admin/staff", self.every, manage)
        router.add("POST", "/admin/staff", self.add, manage)
        router.add("PATCH", "/admin/staff/{username}", self.change, manage)
        router.add("PUT", "/admin/staff/{username}/password", self.set_password, manage)
        router.add("POST", "/admin/staff/{username}/sign-out", self.sign_out, manage)

    async def every(self, _: Call) -> bytes:
        return to_json({"staff": [user.shown() for user in await self.users.every()]})

    async def add(self, call: Call) -> bytes:
        body = await call.body(NEW_USER)
        username, email, role = (
            username_of(body.username),
            email_of(body.email),
            fields.choice(body.role, ROLES, "role"),
        )
        if await self.users.find(username):  # before it is tied to this admin
            raise user_exists()
        password_hash = None if body.password is None else await self.passwords.hash(body.password)
        await self.audit.record(call, "staff.add", f"staff/{username}", after={"role": role})
        await self.second_person.sponsor(call.principal, username)
        return to_json((await self.users.add(username, email, role, password_hash)).shown())

    async def change(self, call: Call) -> bytes:
        body, user = await call.body(CHANGE), await self._named(call)
        role = None if body.role is None else fields.choice(body.role, ROLES, "role")
        before = {"role": user.role, "disabled": user.disabled}
        after = {"role": role or user.role, "disabled": user.disabled if body.disabled is None else body.disabled}
        await self.audit.record(call, "staff.change", user.subject, before, after)
        return to_json((await self.users.change(user.username, role, body.disabled)).shown())

    async def set_password(self, call: Call) -> bytes:
        body, user = await call.body(PASSWORD), await self._named(call)
        if user.username == call.principal.id and user.password_hash:
            raise Refusal(403, "FORBIDDEN", "Change your own password with PUT /admin/me/password")
        password_hash = await self.passwords.hash(body.password)
        await self.audit.record(call, "staff.set-password", user.subject)
        await self.second_person.sponsor(call.principal, user.username)
        await self.users.end_tokens(user.username, password_hash=password_hash)
        return b"{}"

    async def sign_out(self, call: Call) -> bytes:
        _, user = await call.body(NO_FIELDS), await self._named(call)
        await self.audit.record(call, "staff.end-tokens", user.subject)
        await self.users.end_tokens(user.username)
        return b"{}"

    async def _named(self, call: Call) -> User:
        return await self.users.get(call.request.match_info["username"])
