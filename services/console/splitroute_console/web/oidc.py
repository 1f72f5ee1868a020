"""The authorization code flow, with PKCE. The API verifies the id_token that it ends with."""

import base64
import hashlib
import secrets
from typing import Self
from urllib.parse import quote_plus

import aiohttp
import msgspec
from yarl import URL

from splitroute_common.logs import log
from splitroute_common.loopback import is_loopback
from splitroute_console.web.api import Json, Refused
from splitroute_console.web.visit import Visit, url

_TIMEOUT = aiohttp.ClientTimeout(10)
_FAILURES = (aiohttp.ClientError, TimeoutError, ValueError, msgspec.DecodeError)


class Attempt(msgspec.Struct):
    """Kept in a cookie while the browser is at the provider."""

    state: str
    nonce: str
    verifier: str
    next: str

    @classmethod
    def begin(cls, next_page: str) -> Self:
        return cls(secrets.token_urlsafe(24), secrets.token_urlsafe(24), secrets.token_urlsafe(48), next_page)


class _Endpoints(msgspec.Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


class _Tokens(msgspec.Struct):
    id_token: str


async def authorization_url(visit: Visit, attempt: Attempt) -> str:
    client, endpoints = await _discover(visit)
    challenge = base64.urlsafe_b64encode(hashlib.sha256(attempt.verifier.encode()).digest()).decode().rstrip("=")
    query = client | {"response_type": "code", "scope": "openid email", "state": attempt.state, "nonce": attempt.nonce}
    query |= {"code_challenge": challenge, "code_challenge_method": "S256"}
    return str(URL(endpoints.authorization_endpoint).update_query(query))


async def id_token_for(visit: Visit, attempt: Attempt, code: str) -> str:
    client, endpoints = await _discover(visit)
    form = client | {"grant_type": "authorization_code", "code": code, "code_verifier": attempt.verifier}
    headers = {}
    if secret := visit.settings.oidc_client_secret:
        if "client_secret_basic" in endpoints.token_endpoint_auth_methods_supported:
            login = quote_plus(client["client_id"]), quote_plus(secret.get_secret_value())
            headers["Authorization"] = aiohttp.encode_basic_auth(*login)
        else:
            form["client_secret"] = secret.get_secret_value()
    try:
        async with visit.http.post(
            endpoints.token_endpoint, data=form, headers=headers, timeout=_TIMEOUT, allow_redirects=False
        ) as response:
            response.raise_for_status()
            return msgspec.json.decode(await response.read(), type=_Tokens).id_token
    except _FAILURES as error:
        raise _unavailable("did not accept the sign-in", error) from None


async def _discover(visit: Visit) -> tuple[Json, _Endpoints]:
    provider, origin = (await visit.api.get("/admin/sign-in"))["oidc"], visit.settings.origin
    if not (provider and origin):
        missing = "SPLITROUTE_CONSOLE_URL" if provider else "SPLITROUTE_OIDC_ISSUER"
        raise Refused(409, "OIDC_NOT_CONFIGURED", f"Single sign-on needs {missing}, which is not set")
    try:
        discovery = f"{provider['issuer'].rstrip('/')}/.well-known/openid-configuration"
        async with visit.http.get(discovery, timeout=_TIMEOUT, raise_for_status=True) as response:
            endpoints = msgspec.json.decode(await response.read(), type=_Endpoints)
        addresses = map(URL, (endpoints.authorization_endpoint, endpoints.token_endpoint))
        is_private = all(each.scheme == "https" or is_loopback(each.host) for each in addresses)
        if endpoints.issuer != provider["issuer"] or not is_private:
            raise ValueError("the provider names another issuer, or an endpoint without HTTPS")
    except _FAILURES as error:
        raise _unavailable("could not be reached, or is not set up as expected", error) from None
    return {"client_id": provider["client_id"], "redirect_uri": origin + url("sign-in", "callback")}, endpoints


def _unavailable(what: str, error: Exception) -> Refused:
    log.warning("oidc_failed", error=str(error) or type(error).__name__)
    return Refused(502, "OIDC_FAILED", f"The identity provider {what}")
