"""Credentials that services must be able to check while PostgreSQL is down."""

from splitroute_schemas.policy import Setting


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


class WebhookSecret(Setting, kw_only=True):
    """The secret that Razorpay signs with, and the one that it replaced, both encrypted."""

    sealed: bytes = b""
    sealed_previous: bytes = b""
    changed_ms: int = 0

    @property
    def key(self) -> str:
        return "webhook-secret"
