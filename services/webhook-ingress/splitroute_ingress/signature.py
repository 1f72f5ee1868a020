"""Checks that a body was signed with the webhook secret."""

import hmac
import math

from splitroute_common.keyring import Keyring, UnknownKey
from splitroute_common.logs import log
from splitroute_ingress.settings import SecretSettings
from splitroute_schemas.access import WebhookSecret
from splitroute_schemas.policy import HOUR_MS, Setting

# A secret, and the time until which it is accepted.
_Accepted = tuple[bytes, float]


class Verifier:
    """Razorpay's retries keep their first signature, so a previous secret holds for a while after a change."""

    def __init__(self, settings: SecretSettings) -> None:
        self._overlap_ms = settings.secret_overlap_hours * HOUR_MS
        self._from_environment: list[_Accepted] = [(settings.secret.get_secret_value().encode(), math.inf)]
        if settings.previous_secret and settings.secret_changed_at:
            until_ms = settings.secret_changed_at.timestamp() * 1000 + self._overlap_ms
            self._from_environment.append((settings.previous_secret.get_secret_value().encode(), until_ms))
        self._accepted = self._from_environment

    def learn(self, keyring: Keyring, setting: Setting) -> None:
        """A secret that was set while running takes the place of the environment's."""
        if not isinstance(setting, WebhookSecret):
            return
        ends = [
            (setting.sealed, math.inf),
            *((old.sealed, old.retired_ms + self._overlap_ms) for old in setting.retired),
        ]
        self._accepted = []
        for sealed, until_ms in ends:
            if not sealed:
                self._accepted += [(secret, min(end_ms, until_ms)) for secret, end_ms in self._from_environment]
                continue
            try:
                self._accepted.append((keyring.open(sealed, setting.key), until_ms))
            except UnknownKey as error:
                log.error("webhook_secret_unreadable", error=str(error))

    def accepts(self, body: bytes, signature: str, now_ms: int) -> bool:
        if not signature.isascii():  # compare_digest would raise
            return False
        return any(now_ms < until_ms and _matches(secret, body, signature) for secret, until_ms in self._accepted)


def _matches(secret: bytes, body: bytes, signature: str) -> bool:
    return hmac.compare_digest(hmac.digest(secret, body, "sha256").hex(), signature)
