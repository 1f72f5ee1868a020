"""Signed requests to the platform, as the Standard Webhooks specification describes them."""

import asyncio
import base64
import hashlib
from datetime import UTC, datetime
from typing import Annotated

import aiohttp
import msgspec
from pydantic import AfterValidator, AnyHttpUrl, SecretStr
from standardwebhooks import Webhook
from yarl import URL

from splitroute_common.settings import CannotStart, Settings, comma_separated

_TIMEOUT_S = 15


class NotDelivered(Exception):
    pass


def _signing_secrets(secrets: SecretStr) -> SecretStr:
    try:
        keys = [base64.b64decode(secret.removeprefix("whsec_"), validate=True) for secret in comma_separated(secrets)]
    except ValueError:
        keys = []
    if not keys or any(len(key) < 24 for key in keys):
        raise ValueError("each secret must be whsec_ and then 24 or more bytes in base64")
    return secrets


class SigningSettings(Settings):
    webhook_secret: Annotated[SecretStr, AfterValidator(_signing_secrets)] | None = None


class SignedEndpoint:
    def __init__(self, http: aiohttp.ClientSession, url: AnyHttpUrl, settings: SigningSettings) -> None:
        """Signing with several secrets lets the platform change its own at any time."""
        if settings.webhook_secret is None:
            raise CannotStart("SPLITROUTE_WEBHOOK_SECRET is not set, and requests to the platform must be signed")
        self._http = http
        self._url = URL(str(url), encoded=True)
        self._signers = [Webhook(secret) for secret in comma_separated(settings.webhook_secret)]

    async def post(self, identity: str, message: object) -> None:
        """The same `identity` gives the same `webhook-id`, by which the platform drops a repeat."""
        body, sent_at = msgspec.json.encode(message), datetime.now(UTC)
        message_id = "msg_" + hashlib.sha256(identity.encode()).hexdigest()[:32]
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": " ".join(signer.sign(message_id, sent_at, body.decode()) for signer in self._signers),
        }
        try:
            # The answer's body is not read, so that one of any size costs nothing.
            async with (
                asyncio.timeout(_TIMEOUT_S),
                self._http.post(self._url, data=body, headers=headers, allow_redirects=False) as answer,
            ):
                if not 200 <= answer.status < 300:
                    raise NotDelivered(f"the platform answered {answer.status}")
        except (aiohttp.ClientError, TimeoutError) as error:
            raise NotDelivered(f"the platform did not answer ({type(error).__name__})") from error
