"""Checks that a body was signed with the webhook secret."""

import hmac

from splitroute_ingress.settings import SecretSettings
from splitroute_schemas.policy import HOUR_MS


class Verifier:
    """Razorpay's retries keep their first signature, so the previous secret holds for a while after a change."""

    def __init__(self, settings: SecretSettings) -> None:
        self._secret = settings.secret.get_secret_value().encode()
        self._previous = b""
        self._previous_until_ms = 0.0
        if settings.previous_secret and settings.secret_changed_at:
            self._previous = settings.previous_secret.get_secret_value().encode()
            changed_ms = settings.secret_changed_at.timestamp() * 1000
            self._previous_until_ms = changed_ms + settings.secret_overlap_hours * HOUR_MS

    def accepts(self, body: bytes, signature: str, now_ms: int) -> bool:
        if not signature.isascii():  # compare_digest would raise
            return False
        return _matches(self._secret, body, signature) or (
            now_ms < self._previous_until_ms and _matches(self._previous, body, signature)
        )


def _matches(secret: bytes, body: bytes, signature: str) -> bool:
    return hmac.compare_digest(hmac.digest(secret, body, "sha256").hex(), signature)
