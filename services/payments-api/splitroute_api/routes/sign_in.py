"""Signing in, and what members of staff do to their own account."""

from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Annotated

import msgspec

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import PUBLIC, permissions_of, staff
from splitroute_api.access.settings import AccessSettings
from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Email, Text64, Text200
from splitroute_api.http.answers import shown_row, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.refusal import Refusal, invalid
from splitroute_api.staff.attempts import Attempts
from splitroute_api.staff.oidc import Provider
from splitroute_api.staff.passwords import Passwords
from splitroute_api.staff.tokens import PERSONAL_TOKEN_DAYS, PERSONAL_TOKEN_DAYS_MAX, StaffTokens, is_session, member
from splitroute_api.staff.users import User, Users, folded


class _PasswordSignIn(Body):
    login: Email
    password: str


class _OidcSignIn(Body):
    id_token: str
    nonce: Text200


class _PasswordChange(Body):
    current_password: str
    new_password: str


class _NewToken(Body):
    name: Text64
    days: Annotated[int, msgspec.Meta(ge=1, le=PERSONAL_TOKEN_DAYS_MAX)] = PERSONAL_TOKEN_DAYS


PASSWORD_SIGN_IN = msgspec.json.Decoder(_PasswordSignIn)
OIDC_SIGN_IN = msgspec.json.Decoder(_OidcSignIn)
PASSWORD_CHANGE = msgspec.json.Decoder(_PasswordChange)
NEW_TOKEN = msgspec.json.Decoder(_NewToken)


def _failed() -> Refusal:
    return Refusal(401, "SIGN_IN_FAILED", "These details match no account that can sign in")


@dataclass(frozen=True)
class SignInRoutes:
    users: Users
    tokens: StaffTokens
    passwords: Passwords
    attempts: Attempts
    provider: Provider | None
    audit: Audit
    settings: AccessSettings

    def add_to(self, router: Router) -> None:
        router.add("GET", "/admin/sign-in", self.methods, PUBLIC)
        router.add("POST", "/admin/sign-in", self.by_password, PUBLIC)
        router.add("POST", "/admin/sign-in/oidc", self.by_oidc, PUBLIC)
        router.add("POST", "/admin/sign-out", self.sign_out, staff("self"))
        router.add("GET", "/admin/me", self.me, staff("self"))
        router.add("PUT", "/admin/me/password", self.change_password, staff("self"))
        router.add("GET", "/admin/me/tokens", self.list_tokens, staff("self"))
        router.add("POST", "/admin/me/tokens", self.make_token, staff("self"))
        router.add("DELETE", "/admin/me/tokens/{id}", self.revoke_token, staff("self"))

    async def methods(self, _: Call) -> bytes:
        oidc = self.provider and {"issuer": self.provider.issuer, "client_id": self.provider.client_id}
        return to_json({"oidc": oidc})

    async def by_password(self, call: Call) -> bytes:
        body = await call.body(PASSWORD_SIGN_IN)
        async with self.attempts.counted(call.request, folded(body.login)):
            user = await self.users.find(body.login)
            matches = await self.passwords.matches(user.password_hash if user else None, body.password)
            return await self._start_session(call, user if matches else None, "password")

    async def by_oidc(self, call: Call) -> bytes:
        body = await call.body(OIDC_SIGN_IN)
        if self.provider is None:
            raise Refusal(409, "OIDC_NOT_CONFIGURED", "SPLITROUTE_OIDC_ISSUER is not set")
        async with self.attempts.counted(call.request):
            email = await self.provider.verified_email(body.id_token, body.nonce)
            user = await self.users.find(email) if email and await self.attempts.is_first_use(body.nonce) else None
            return await self._start_session(call, user, "oidc")

    async def _start_session(self, call: Call, user: User | None, method: str) -> bytes:
        if user is None or user.disabled:
            raise _failed()
        call.principal = member(user.username, user.role)
        await self.audit.record(call, "staff.sign-in", user.subject, after={"method": method})
        issued = await self.tokens.issue(
            user.username,
            "session",
            timedelta(hours=self.settings.session_hours),
            name=method,
            idle_limit=timedelta(minutes=self.settings.session_idle_minutes),
            generation=user.generation,  # the password may have been changed while it was being checked
        )
        if issued is None:
            raise _failed()
        return to_json(shown_row(asdict(issued)) | {"user": _with_permissions(user)})

    async def sign_out(self, call: Call) -> bytes:
        return await self._revoke(call, "staff.sign-out", call.principal.token_id)

    async def me(self, call: Call) -> bytes:
        return to_json(_with_permissions(await self.users.get(call.principal.id)))

    async def change_password(self, call: Call) -> bytes:
        body, user = await call.body(PASSWORD_CHANGE), await self.users.get(call.principal.id)
        async with self.attempts.counted(call.request, user.username):
            if not await self.passwords.matches(user.password_hash, body.current_password):
                raise invalid("current_password", "is not your password")
        password_hash = await self.passwords.hash(body.new_password, "new_password")
        await self.audit.record(call, "staff.change-password", user.subject)
        await self.users.end_tokens(user.username, password_hash=password_hash, kept_token_id=call.principal.token_id)
        return b"{}"

    async def list_tokens(self, call: Call) -> bytes:
        held, current = await self.tokens.held_by(call.principal.id), call.principal.token_id
        return to_json({"tokens": [shown_row(dict(row)) | {"current": row["id"] == current} for row in held]})

    async def make_token(self, call: Call) -> bytes:
        if not is_session(call.principal):  # or a stolen token could renew itself for ever
            raise Refusal(403, "SESSION_NEEDED", "Sign in to make a personal token: one token cannot make another")
        body, user = await call.body(NEW_TOKEN), await self.users.get(call.principal.id)
        name = fields.reason(body.name, "name")
        await self.audit.record(call, "staff.make-token", user.subject, after={"name": name, "days": body.days})
        life = timedelta(days=body.days)
        if not (
            issued := await self.tokens.issue(user.username, "personal", life, name=name, generation=user.generation)
        ):
            raise _failed()
        return to_json(shown_row(asdict(issued)))

    async def revoke_token(self, call: Call) -> bytes:
        return await self._revoke(call, "staff.revoke-token", fields.identifier(call.request.match_info["id"], "id"))

    async def _revoke(self, call: Call, action: str, token_id: str) -> bytes:
        await self.audit.record(call, action, f"staff/{call.principal.id}", before={"token_id": token_id})
        if not await self.tokens.revoke(call.principal.id, token_id):
            raise Refusal(404, "TOKEN_NOT_FOUND", "You have no token with this id")
        return b"{}"


def _with_permissions(user: User) -> dict[str, object]:
    return user.shown() | {"permissions": sorted(permissions_of(user.role))}
