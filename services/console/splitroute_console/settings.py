"""The console holds no data and no key of its own, so it has few settings."""

from pydantic import AnyHttpUrl, SecretStr

from splitroute_common.loopback import is_loopback
from splitroute_common.settings import Settings


class ConsoleSettings(Settings):
    api_url: AnyHttpUrl = AnyHttpUrl("http://127.0.0.1:8000")
    console_url: AnyHttpUrl | None = None
    public_url: AnyHttpUrl | None = None
    oidc_client_secret: SecretStr | None = None

    @property
    def origin(self) -> str | None:
        """Where browsers reach the console, without `/console`."""
        url = self.console_url or self.public_url
        return str(url).rstrip("/").removesuffix("/console") if url else None

    @property
    def has_secure_cookies(self) -> bool:
        url = self.console_url or self.public_url
        return url is None or url.scheme == "https" or not is_loopback(url.host)
