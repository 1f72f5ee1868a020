"""Credentials that services must be able to check while PostgreSQL is down."""

from splitroute_schemas.policy import Setting
from splitroute_schemas.record import Record


class ApiKey(Setting, kw_only=True):
    """One of the platform's keys. Only its SHA-256 is kept."""

    id: str
    name: str
    digest: bytes
    scopes: list[str]
    created_ms: int
    revoked_ms: int = 0

    @property
    def key(self) -> str:
        return f"api-keys/{self.id}"


class RetiredSecret(Record, kw_only=True):
    """An empty `sealed` stands for the secret in the ingress's environment."""

    sealed: bytes
    approval_id: str
    retired_ms: int


class WebhookSecret(Setting, kw_only=True):
    """The secret that Razorpay signs with, and the last few that it replaced, all encrypted."""

    sealed: bytes = b""
    approval_id: str = ""
    changed_ms: int = 0
    retired: list[RetiredSecret] = []

    @property
    def key(self) -> str:
        return "webhook-secret"
