"""The JWTs that the platform signs for its customers, guests, vendors and drivers."""

from typing import Any

import jwt

from splitroute_api.access.rules import Person, Principal
from splitroute_api.access.settings import AccessSettings, algorithm_of
from splitroute_api.refusal import Refusal
from splitroute_common.identifiers import is_valid_id
from splitroute_common.settings import comma_separated

CLOCK_SKEW_S = 30

# Platforms often number guests and customers apart, and guest 7 must not see the orders of customer 7.
_KINDS_AND_PREFIXES: dict[str, tuple[Person, str]] = {
    "customer": ("customer", ""),
    "guest": ("customer", "guest:"),
    "vendor": ("vendor", ""),
    "driver": ("driver", ""),
}


class PeopleTokens:
    def __init__(self, settings: AccessSettings) -> None:
        self._settings = settings
        secrets = comma_separated(settings.jwt_secret) if settings.jwt_secret else []
        self._keys = [jwt.Key.load(secret, "HS256") for secret in secrets]
        if pem := settings.jwt_public_key:
            self._keys.append(jwt.Key.load(pem, algorithm_of(pem)))

    def holder(self, token: str) -> Principal | None:
        claims = self._claims(token) if token.isascii() else None
        if claims is None or type(claims["sub"]) not in (str, int) or str(claims["role"]) not in _KINDS_AND_PREFIXES:
            return None
        (kind, prefix), subject = _KINDS_AND_PREFIXES[claims["role"]], str(claims["sub"])
        return Principal(kind, prefix + subject) if is_valid_id(subject) else None

    def _claims(self, token: str) -> dict[str, Any] | None:
        for key in self._keys:
            try:
                return jwt.decode(
                    token,
                    key,
                    audience=self._settings.jwt_audience,
                    issuer=self._settings.jwt_issuer,
                    leeway=CLOCK_SKEW_S,
                    options={"require": ["exp", "sub", "role"], "verify_sub": False},
                )
            except jwt.ExpiredSignatureError:
                raise Refusal(401, "TOKEN_EXPIRED", "The token has expired") from None
            except jwt.PyJWTError:
                continue
        return None
