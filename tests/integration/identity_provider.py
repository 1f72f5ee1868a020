"""A small OpenID Connect provider, which signs in whoever `email` names and is strict about the code flow."""

import base64
import hashlib
import secrets
import time
from contextlib import asynccontextmanager
from urllib.parse import unquote_plus

import jwt
from aiohttp import web
from aiohttp.test_utils import TestServer
from cryptography.hazmat.primitives.asymmetric import ec
from yarl import URL

_KEY = ec.generate_private_key(ec.SECP256R1())


class IdentityProvider:
    def __init__(self, env, redirect_uri):
        self.issuer, self.redirect_uri = env["SPLITROUTE_OIDC_ISSUER"], redirect_uri
        self.client = [env["SPLITROUTE_OIDC_CLIENT_ID"], env["SPLITROUTE_OIDC_CLIENT_SECRET"]]
        self.email, self.other_claims, self._asked = "", {}, {}

    @asynccontextmanager
    async def running(self):
        app = web.Application()
        app.router.add_get("/.well-known/openid-configuration", self._configuration)
        app.router.add_get("/keys", self._keys)
        app.router.add_post("/token", self._token)
        async with TestServer(app, port=URL(self.issuer).port):
            yield self

    def authorize(self, address):
        """What the browser does at the provider. Returns the path that it is sent back to."""
        assert address.startswith(f"{self.issuer}/authorize?")
        asked, code = URL(address).query, secrets.token_hex(8)
        fixed = {"response_type": "code", "code_challenge_method": "S256", "scope": "openid email"}
        assert (fixed | {"client_id": self.client[0], "redirect_uri": self.redirect_uri}).items() <= dict(asked).items()
        self._asked[code] = asked
        return URL(self.redirect_uri).with_query(code=code, state=asked["state"]).raw_path_qs

    async def _configuration(self, _):
        paths = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys", "issuer": ""}
        return web.json_response({name: self.issuer + path for name, path in paths.items()})

    async def _keys(self, _):
        return web.json_response({"keys": [jwt.algorithms.ECAlgorithm.to_jwk(_KEY.public_key(), as_dict=True)]})

    async def _token(self, request):
        form = await request.post()
        login = base64.b64decode(request.headers["Authorization"].removeprefix("Basic ")).decode()
        asked = self._asked.pop(form["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=").decode()
        given = (list(map(unquote_plus, login.split(":"))), proof, form["redirect_uri"], form["grant_type"])
        if given != (self.client, asked.get("code_challenge"), self.redirect_uri, "authorization_code"):
            return web.json_response({"error": "invalid_grant"}, status=400)
        now = int(time.time())
        claims = {"iss": self.issuer, "aud": self.client[0], "sub": "1", "iat": now, "exp": now + 300}
        claims |= {"nonce": asked["nonce"], "email": self.email, "email_verified": True} | self.other_claims
        return web.json_response({"id_token": jwt.encode(claims, jwt.Key.load(_KEY, "ES256"))})
