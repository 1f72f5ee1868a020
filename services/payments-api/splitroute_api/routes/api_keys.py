"""The platform's keys. Their digests go on the settings topic, so that they work while PostgreSQL is away."""

import secrets
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from splitroute_api.access.audit import Audit
from splitroute_api.access.callers import API_KEY_PREFIX
from splitroute_api.access.rules import SCOPES, staff
from splitroute_api.approvals.second_person import SecondPerson
from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Text64
from splitroute_api.http.answers import timestamp_of_ms, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.live import LiveEditor
from splitroute_api.refusal import Refusal, invalid
from splitroute_api.staff.tokens import digest_of
from splitroute_common.clock import now_ms
from splitroute_schemas.access import ApiKey


class _NewKey(Body):
    name: Text64
    scopes: list[str]


NEW_KEY = msgspec.json.Decoder(_NewKey)


@dataclass(frozen=True)
class ApiKeyRoutes:
    live: LiveEditor
    second_person: SecondPerson
    audit: Audit

    def add_to(self, router: Router) -> None:
        router.add("GET", "/admin/api-keys", self.every, staff("keys:manage"))
        router.add("POST", "/admin/api-keys", self.make, staff("keys:manage"))
        router.add("DELETE", "/admin/api-keys/{id}", self.revoke, staff("keys:manage"))

    async def every(self, _: Call) -> bytes:
        return to_json({"api_keys": [_shown(key) for key in self._keys()], "scopes": SCOPES})

    async def make(self, call: Call) -> bytes:
        body, secret = await call.body(NEW_KEY), API_KEY_PREFIX + secrets.token_urlsafe(32)
        if not body.scopes:
            raise invalid("scopes", f"must hold some of {', '.join(SCOPES)}")
        key = ApiKey(
            id=f"key_{secrets.token_hex(8)}",
            name=fields.reason(body.name, "name"),
            digest=digest_of(secret),
            scopes=sorted({fields.choice(scope, SCOPES, f"scopes[{n}]") for n, scope in enumerate(body.scopes)}),
            created_ms=now_ms(),
        )
        await self.audit.record(call, "api-key.make", key.key, after=_shown(key))
        await self.second_person.sponsor(call.principal, key.id)
        await self.live.change(key)
        return to_json(_shown(key) | {"key": secret})

    async def revoke(self, call: Call) -> bytes:
        key = next((key for key in self._keys() if key.id == call.request.match_info["id"]), None)
        if key is None:
            raise Refusal(404, "API_KEY_NOT_FOUND", "There is no such key")
        revoked = replace(key, revoked_ms=key.revoked_ms or now_ms())
        await self.audit.record(call, "api-key.revoke", key.key, _shown(key), _shown(revoked))
        await self.live.change(revoked)
        return to_json(_shown(revoked))

    def _keys(self) -> list[ApiKey]:
        self.live.require_ready()
        return sorted(self.live.every(ApiKey), key=lambda key: -key.created_ms)


def _shown(key: ApiKey) -> dict[str, Any]:
    times = {"created_at": timestamp_of_ms(key.created_ms), "revoked_at": timestamp_of_ms(key.revoked_ms)}
    return {"id": key.id, "name": key.name, "scopes": key.scopes} | times
