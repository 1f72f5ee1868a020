"""Pushes through Firebase Cloud Messaging's HTTP v1 API."""

import asyncio
import time
from pathlib import Path
from typing import Any

import aiohttp
import jwt
import msgspec
from yarl import URL

from splitroute_common.clock import now_ms
from splitroute_common.settings import CannotStart
from splitroute_notifier.channels.base import TIMEOUT_S, Letter, Refused, TryLater, retry_after_ms

_SCOPE = "https://www.googleapis.com/auth/firebase.messaging"
_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
_RENEW_EARLY_S = 300
_FINAL = ("UNREGISTERED", "INVALID_ARGUMENT", "SENDER_ID_MISMATCH")
# A message to a topic may hold 2048 bytes, and one to a device 4096.
_TITLE_BYTES_MAX = 200
_BODY_BYTES_MAX = 1000


class _ServiceAccount(msgspec.Struct):
    project_id: str
    private_key_id: str
    private_key: str
    client_email: str
    token_uri: str


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: int


class Fcm:
    def __init__(self, http: aiohttp.ClientSession, credentials_file: Path, base_url: str) -> None:
        try:
            self._account = msgspec.json.decode(credentials_file.read_bytes(), type=_ServiceAccount)
            self._key = jwt.Key.load(self._account.private_key, "RS256")
            self._assertion()
        except (OSError, ValueError, TypeError, msgspec.DecodeError, jwt.PyJWTError) as error:
            problem = f"{credentials_file} is not a service account's key file ({type(error).__name__})"
            raise CannotStart(f"SPLITROUTE_FCM_CREDENTIALS_FILE: {problem}") from None
        self._http = http
        self._url = URL(f"{base_url.rstrip('/')}/v1/projects/{self._account.project_id}/messages:send")
        self._token, self._renew_at_s = "", 0.0
        self._renewing = asyncio.Lock()

    async def to_device(self, letter: Letter) -> None:
        await self._send({"token": letter.address} | _message(letter))

    async def to_topic(self, letter: Letter) -> None:
        await self._send({"topic": letter.address} | _message(letter))

    async def _send(self, message: dict[str, Any]) -> None:
        request = msgspec.json.encode({"message": message})
        try:
            async with asyncio.timeout(TIMEOUT_S):
                token = self._token if time.time() < self._renew_at_s else await self._renewed_token()
                headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
                async with self._http.post(self._url, data=request, headers=headers) as answer:
                    body = await answer.read()
        except (aiohttp.ClientError, TimeoutError, msgspec.DecodeError) as error:
            raise TryLater(f"FCM did not answer ({type(error).__name__})") from None
        if answer.status == 200:
            return
        if answer.status == 401 and token == self._token:
            self._renew_at_s = 0
        if answer.status in (400, 403, 404) and (code := next((c for c in _FINAL if f'"{c}"'.encode() in body), "")):
            raise Refused(f"FCM answered {code}")
        wait_ms = retry_after_ms(answer.headers.get("Retry-After"), 60 if answer.status == 429 else 0)
        raise TryLater(f"FCM answered {answer.status}", wait_ms)

    async def _renewed_token(self) -> str:
        async with self._renewing:
            if time.time() >= self._renew_at_s:
                form = {"grant_type": _GRANT, "assertion": self._assertion()}
                async with self._http.post(self._account.token_uri, data=form) as answer:
                    if answer.status != 200:
                        raise TryLater(f"Google answered {answer.status} to the service account")
                    grant = msgspec.json.decode(await answer.read(), type=_Grant)
                self._token, self._renew_at_s = grant.access_token, time.time() + grant.expires_in - _RENEW_EARLY_S
            return self._token

    def _assertion(self) -> str:
        account, now_s = self._account, int(time.time())
        claims = {"iss": account.client_email, "scope": _SCOPE, "aud": account.token_uri}
        claims_in_time = {**claims, "iat": now_s, "exp": now_s + 3600}
        return jwt.encode(claims_in_time, self._key, headers={"kid": account.private_key_id})


def _message(letter: Letter) -> dict[str, Any]:
    """A repeat has the same tag, so it replaces the first on the screen.

    Android's `collapse_key` would not do: FCM keeps only four of them for a device.
    """
    left_s = max(0, (letter.expires_ms - now_ms()) // 1000)
    return {
        "notification": {"title": _cut(letter.title, _TITLE_BYTES_MAX), "body": _cut(letter.body, _BODY_BYTES_MAX)},
        "data": {"type": letter.name, "notice_id": letter.digest} | letter.data,
        "android": {"priority": "high", "ttl": f"{left_s}s", "notification": {"tag": letter.digest}},
        "apns": {"headers": {"apns-collapse-id": letter.digest, "apns-expiration": str(letter.expires_ms // 1000)}},
        "webpush": {"headers": {"TTL": str(left_s)}, "notification": {"tag": letter.digest}},
    }


def _cut(text: str, bytes_max: int) -> str:
    return text.encode()[:bytes_max].decode(errors="ignore")
