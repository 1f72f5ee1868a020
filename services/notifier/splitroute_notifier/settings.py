"""The notifier's settings."""

from pydantic import AnyHttpUrl, Field

from splitroute_common.settings import AgentSettings
from splitroute_common.signed import SigningSettings


class NotifierSettings(AgentSettings, SigningSettings):
    webhook_url: AnyHttpUrl | None = None
    webhook_events: str = ""
    webhook_first_retry_seconds: float = Field(5, gt=0)

    def wanted_events(self) -> frozenset[str]:
        """Empty means all."""
        return frozenset(self.webhook_events.replace(",", " ").lower().split())
