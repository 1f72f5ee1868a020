"""The notifier's settings."""

import base64
from typing import Annotated, Self

from pydantic import AfterValidator, AnyHttpUrl, Field, SecretStr, model_validator

from splitroute_common.settings import AgentSettings, comma_separated


def _signing_secrets(secrets: SecretStr) -> SecretStr:
    try:
        keys = [base64.b64decode(secret.removeprefix("whsec_"), validate=True) for secret in comma_separated(secrets)]
    except ValueError:
        keys = []
    if not keys or any(len(key) < 24 for key in keys):
        raise ValueError("each secret must be whsec_ and then 24 or more bytes in base64")
    return secrets


class NotifierSettings(AgentSettings):
    webhook_url: AnyHttpUrl | None = None
    webhook_secret: Annotated[SecretStr, AfterValidator(_signing_secrets)] | None = None
    webhook_events: str = ""
    webhook_first_retry_seconds: float = Field(5, gt=0)

    @model_validator(mode="after")
    def _signed(self) -> Self:
        if self.webhook_url and not self.webhook_secret:
            raise ValueError("SPLITROUTE_WEBHOOK_SECRET is not set, and SPLITROUTE_WEBHOOK_URL needs it")
        return self

    def wanted_events(self) -> frozenset[str]:
        """Empty means all."""
        return frozenset(self.webhook_events.replace(",", " ").lower().split())
