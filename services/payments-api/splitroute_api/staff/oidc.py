"""Checks an OpenID Connect id_token against the keys that its issuer publishes."""

import asyncio
import time
from typing import Any

import jwt

from splitroute_api.access.people import CLOCK_SKEW_S
from splitroute_api.access.settings import private_url
from splitroute_api.refusal import Refusal
from splitroute_common.logs import log

# Well inside the time for which a used nonce is remembered.
TOKEN_AGE_MAX_S = 600
KEYS_KEPT_S = 600
FETCH_PAUSE_S = 10
FETCH_TIMEOUT_S = 5

_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")


class Provider:
    def __init__(self, issuer: str, client_id: str) -> None:
        self.issuer = issuer
        self.client_id = client_id
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._tried_at = float("-inf")
        self._fetching = asyncio.Lock()

    async def verified_email(self, id_token: str, nonce: str) -> str | None:
        try:
            claims = await self._claims(id_token)
        except jwt.PyJWTError as error:
            log.info("id_token_refused", reason=type(error).__name__)
            return None
        checks = {
            "nonce": bool(nonce) and claims.get("nonce") == nonce,
            "azp": claims.get("azp", self.client_id) == self.client_id,
            "iat": time.time() - int(claims["iat"]) <= TOKEN_AGE_MAX_S,
            "email": isinstance(claims.get("email"), str) and "@" in claims["email"],
            "email_verified": claims.get("email_verified") in (True, "true"),
        }
        if failed := [claim for claim, passed in checks.items() if not passed]:
            log.info("id_token_refused", reason=", ".join(failed))
            return None
        return str(claims["email"])

    async def _claims(self, id_token: str) -> dict[str, Any]:
        key = await self._key(jwt.get_unverified_header(id_token).get("kid"))
        return jwt.decode(
            id_token,
            key,
            algorithms=_ALGORITHMS,
            audience=self.client_id,
            issuer=self.issuer,
            leeway=CLOCK_SKEW_S,
            options={"require": ["exp", "iat", "sub"]},
        )

    async def _key(self, key_id: str | None) -> jwt.PyJWK:
        """An unknown id may be a new key, but must not let a stranger make us call the issuer at will."""
        async with self._fetching:
            wanted = self._is_stale() or self._known(key_id) is None
            if wanted and time.monotonic() - self._tried_at >= FETCH_PAUSE_S:
                self._tried_at = time.monotonic()
                await self._fetch()
        if self._is_stale():
            raise Refusal(503, "OIDC_UNAVAILABLE", "The identity provider's keys could not be fetched")
        if (key := self._known(key_id)) is None:
            raise jwt.InvalidKeyError
        return key

    def _is_stale(self) -> bool:
        return time.monotonic() - self._fetched_at > KEYS_KEPT_S

    def _known(self, key_id: str | None) -> jwt.PyJWK | None:
        return next((key for key in self._keys if key_id in (None, key.key_id) and key.public_key_use != "enc"), None)

    async def _fetch(self) -> None:
        import httpx  # large, and needed only with single sign-on

        try:
            async with asyncio.timeout(FETCH_TIMEOUT_S), httpx.AsyncClient() as http:
                discovery = f"{self.issuer.rstrip('/')}/.well-known/openid-configuration"
                configuration = (await http.get(discovery)).raise_for_status().json()
                if configuration["issuer"] != self.issuer:
                    raise ValueError("the provider calls itself by another issuer than SPLITROUTE_OIDC_ISSUER")
                keys = (await http.get(private_url(configuration["jwks_uri"]))).raise_for_status().json()
            self._keys, self._fetched_at = jwt.PyJWKSet(keys["keys"]).keys, time.monotonic()
        except (httpx.HTTPError, TimeoutError, ValueError, KeyError, TypeError, jwt.PyJWTError) as error:
            log.warning("oidc_keys_not_fetched", error=repr(error))
