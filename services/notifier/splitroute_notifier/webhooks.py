"""Signed webhooks to the platform, as the Standard Webhooks specification describes them."""

import asyncio
import hashlib
from datetime import UTC, datetime

import aiohttp
import httpx
import msgspec
from standardwebhooks import Webhook

from splitroute_schemas.events import PaymentEvent, is_payee_key

_TIMEOUT_S = 15


class NotDelivered(Exception):
    pass


class WebhookChannel:
    def __init__(self, http: httpx.AsyncClient, url: str, secrets: list[str]) -> None:
        """Signing with several secrets lets the platform change its own at any time."""
        self._http = http
        self._url = httpx.URL(url)
        self._signers = [Webhook(secret) for secret in secrets]

    async def send(self, event: PaymentEvent) -> None:
        body, sent_at = _body(event), datetime.now(UTC)
        message_id = "msg_" + hashlib.sha256(f"{event.key} {event.sequence}".encode()).hexdigest()[:32]
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": " ".join(signer.sign(message_id, sent_at, body.decode()) for signer in self._signers),
        }
        try:
            # Streamed, so that an answer of any size costs nothing.
            async with (
                asyncio.timeout(_TIMEOUT_S),
                self._http.stream("POST", self._url, content=body, headers=headers) as answer,
            ):
                if not answer.is_success:
                    raise NotDelivered(f"the platform answered {answer.status_code}")
        except (httpx.HTTPError, aiohttp.ClientError, TimeoutError) as error:
            raise NotDelivered(f"the platform did not answer ({type(error).__name__})") from error


def _body(event: PaymentEvent) -> bytes:
    data = {
        "payee" if is_payee_key(event.key) else "order_id": event.key,
        "sequence": event.sequence,
        "amount_paise": event.amount_paise,
        "reference": event.reference or None,
        "alert": event.alert,
        "details": event.details,
        "postings": event.postings,
        "snapshot": msgspec.Raw(event.snapshot or "null"),
    }
    happened_at = datetime.fromtimestamp(event.at_ms / 1000, UTC)
    return msgspec.json.encode({"type": event.name, "timestamp": happened_at, "data": data})
