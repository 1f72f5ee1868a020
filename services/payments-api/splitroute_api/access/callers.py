"""Tells who is calling from the bearer token."""

from collections.abc import Sequence

from splitroute_api.access.people import PeopleTokens
from splitroute_api.access.rules import SCOPES, Principal
from splitroute_api.live import LiveEditor
from splitroute_api.refusal import Refusal
from splitroute_api.staff.tokens import STAFF_TOKEN_PREFIX, StaffTokens, digest_of
from splitroute_schemas.access import ApiKey
from splitroute_schemas.policy import Setting

API_KEY_PREFIX = "srk_"

_ENVIRONMENT_KEY = Principal("platform", "platform", "SPLITROUTE_API_KEY", grants=frozenset(SCOPES))


def unauthorized() -> Refusal:
    return Refusal(401, "UNAUTHORIZED", "Send a valid key or token in the header `Authorization: Bearer <token>`")


def claims_staff(authorization: str) -> bool:
    """Whether `identify` may wait for the database. It does so for no other bearer."""
    return authorization.partition(" ")[2].lstrip().startswith(STAFF_TOKEN_PREFIX)


class Callers:
    """Keys are found by digest, so the time that a look-up takes says nothing about any key."""

    def __init__(
        self, environment_keys: Sequence[str], live: LiveEditor, tokens: StaffTokens, people: PeopleTokens
    ) -> None:
        self._people = people
        self._keys = {digest_of(key): _ENVIRONMENT_KEY for key in environment_keys}
        self._live = live
        self._tokens = tokens
        live.listeners.append(self._learn)

    async def identify(self, authorization: str) -> Principal:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise unauthorized()
        principal = self._keys.get(digest_of(token := token.strip()))
        if principal is _ENVIRONMENT_KEY:
            return principal
        if token.startswith(API_KEY_PREFIX):
            self._live.require_ready()  # the key, or its revocation, may be further down the topic
        elif token.startswith(STAFF_TOKEN_PREFIX):
            principal = await self._tokens.holder(token)
        else:
            principal = self._people.holder(token)
        if principal is None:
            raise unauthorized()
        return principal

    def _learn(self, setting: Setting) -> None:
        if not isinstance(setting, ApiKey):
            return
        if setting.revoked_ms:
            self._keys.pop(setting.digest, None)
        else:
            self._keys[setting.digest] = Principal(
                "platform", setting.id, setting.name, grants=frozenset(setting.scopes)
            )
