"""Google's token endpoint and FCM's `messages:send`."""

import json
import re
import secrets
import time
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import jwt
import msgspec
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from splitroute_simulator.providers.inbox import Inbox

_SCOPES = {f"https://www.googleapis.com/auth/{name}" for name in ("firebase.messaging", "cloud-platform")}
_HOUR_S = 3600
_RESERVED_KEY = re.compile(r"from|message_type|(google|gcm).*")


class _Strict(msgspec.Struct, forbid_unknown_fields=True):
    pass


class _Notification(_Strict):
    title: str = ""
    body: str = ""
    image: str = ""


class _Android(_Strict):
    priority: Literal["normal", "high", "NORMAL", "HIGH"] = "normal"
    ttl: Annotated[str, msgspec.Meta(pattern=r"^\d+(\.\d{1,9})?s$")] = "2419200s"
    collapse_key: str = ""
    notification: dict[str, Any] = {}


class _Relayed(_Strict):
    headers: dict[str, str] = {}
    payload: dict[str, Any] = {}
    notification: dict[str, Any] = {}


class _Message(_Strict):
    token: str = ""
    topic: Annotated[str, msgspec.Meta(pattern=r"^[a-zA-Z0-9_.~%-]+$")] = ""
    notification: _Notification = msgspec.field(default_factory=_Notification)
    data: dict[str, str] = {}
    android: _Android = msgspec.field(default_factory=_Android)
    apns: _Relayed = msgspec.field(default_factory=_Relayed)
    webpush: _Relayed = msgspec.field(default_factory=_Relayed)


class _Request(_Strict):
    message: _Message


def write_service_account(path: Path, simulator_url: str) -> None:
    """A key file like those that Firebase issues, good only for the simulator at that address."""
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    account = {
        "type": "service_account",
        "project_id": "simulated",
        "private_key_id": secrets.token_hex(20),
        "private_key": pem.decode(),
        "client_email": "notifier@example.com",
        "token_uri": f"{simulator_url}/fcm/token",
    }
    path.touch(mode=0o600)
    path.write_text(json.dumps(account))


class UnreadableKeyFile(Exception):
    pass


class Fcm:
    """A device token that starts with `unregistered` belongs to an app that was removed."""

    def __init__(self, inbox: Inbox, service_account: Path) -> None:
        self.expiry_by_token: dict[str, float] = {}
        self._inbox = inbox
        try:
            self._account = msgspec.json.decode(service_account.read_bytes(), type=dict[str, str])
            key = serialization.load_pem_private_key(self._account["private_key"].encode(), None)
            self._public_key = jwt.Key.load(cast(rsa.RSAPrivateKey, key).public_key(), "RS256")
        except (OSError, ValueError, KeyError, TypeError, jwt.PyJWTError):
            raise UnreadableKeyFile(f"{service_account} is not a service account's key file") from None

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/fcm/token", self._grant), web.post("/fcm/v1/projects/{project}/messages:send", self._send)]

    async def _grant(self, request: web.Request) -> web.Response:
        form = await request.post()
        if form.get("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer":
            return web.json_response({"error": "unsupported_grant_type"}, status=400)
        try:
            claims = jwt.decode(
                str(form.get("assertion")),
                self._public_key,
                options={"require": ["iat", "exp", "scope"]},
                audience=self._account["token_uri"],
                issuer=self._account["client_email"],
            )
        except jwt.PyJWTError:
            claims = {}
        if not claims or claims["exp"] - claims["iat"] > _HOUR_S:
            return web.json_response({"error": "invalid_grant"}, status=400)
        if not _SCOPES.intersection(claims["scope"].split()):
            return web.json_response({"error": "invalid_scope"}, status=400)
        token = secrets.token_urlsafe(24)
        self.expiry_by_token[token] = time.time() + _HOUR_S
        return web.json_response({"access_token": token, "expires_in": _HOUR_S - 1, "token_type": "Bearer"})

    async def _send(self, request: web.Request) -> web.Response:
        body = await request.read()
        if not await self._inbox.is_up("push"):
            return _error(503, "UNAVAILABLE", "The service is unavailable", "UNAVAILABLE")
        if self.expiry_by_token.get(request.headers.get("Authorization", "").removeprefix("Bearer "), 0) < time.time():
            return _error(401, "UNAUTHENTICATED", "The request has no valid access token")
        if request.match_info["project"] != self._account["project_id"]:
            return _error(403, "PERMISSION_DENIED", "The service account may not use that project")
        try:
            message = msgspec.json.decode(body, type=_Request).message
            _check(message)
        except (msgspec.DecodeError, ValueError) as problem:
            return _error(400, "INVALID_ARGUMENT", str(problem), "INVALID_ARGUMENT")
        if message.token.startswith("unregistered"):
            return _error(404, "NOT_FOUND", f"{message.token} was not found", "UNREGISTERED")
        shown, tag = message.notification, message.android.notification.get("tag")
        to = message.token or f"/topics/{message.topic}"
        self._inbox.take("push", to, shown.title, shown.body, id=tag, data=message.data, ttl=message.android.ttl)
        return web.json_response({"name": f"projects/{self._account['project_id']}/messages/{secrets.randbits(60)}"})


def _check(message: _Message) -> None:
    texts = [message.notification.title, message.notification.body, *message.data, *message.data.values()]
    if bool(message.token) == bool(message.topic):
        raise ValueError("A message needs exactly one target")
    if not re.fullmatch(r"[\w:-]*", message.token, re.ASCII):
        raise ValueError(f"{message.token} is not a registration token")
    if any(map(_RESERVED_KEY.fullmatch, message.data)):
        raise ValueError("The data has a reserved key")
    if len("".join(texts).encode()) > (2048 if message.topic else 4096):
        raise ValueError("The message is too big")
    if float(message.android.ttl[:-1]) > 28 * 24 * _HOUR_S:
        raise ValueError("The time to live is over four weeks")
    if len(message.apns.headers.get("apns-collapse-id", "").encode()) > 64:
        raise ValueError("The collapse id is over 64 bytes")


def _error(code: int, status: str, message: str, fcm_code: str = "") -> web.Response:
    details = [{"@type": "type.googleapis.com/google.firebase.fcm.v1.FcmError", "errorCode": fcm_code}]
    error = {"code": code, "message": message, "status": status} | ({"details": details} if fcm_code else {})
    return web.json_response({"error": error}, status=code)
