"""The notifier's settings. A channel is on once its first setting is given."""

import re
from email.utils import parseaddr
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    BeforeValidator,
    DirectoryPath,
    Field,
    FilePath,
    SecretStr,
    model_validator,
)
from pydantic_settings import NoDecode

from splitroute_common.loopback import is_loopback
from splitroute_common.settings import AgentSettings, DatabaseSettings, EncryptionSettings, Settings
from splitroute_common.signed import SigningSettings
from splitroute_notifier.kinds import KINDS

Security = Literal["starttls", "tls", "none"]
_IMPLICIT_TLS_PORT = 465


def _require(settings: Settings, switch: str, *others: str) -> None:
    missing = [f"SPLITROUTE_{name.upper()}" for name in others if not getattr(settings, name)]
    if getattr(settings, switch) and missing:
        raise ValueError(f"SPLITROUTE_{switch.upper()} is set, so {', '.join(missing)} must be too")


def _sender(text: str) -> str:
    if text and not (text.isprintable() and re.fullmatch(r"[\w.+-]+@[\w.-]+", parseaddr(text)[1], re.ASCII)):
        raise ValueError("must be like `Example Eats <orders@example.com>`")
    return text


class SmtpSettings(Settings):
    smtp_host: str = ""
    smtp_port: int | None = Field(None, ge=1, le=65535)
    smtp_security: Annotated[Security | None, BeforeValidator(lambda text: text and text.strip().lower())] = None
    smtp_ca_file: FilePath | None = None
    smtp_username: str = ""
    smtp_password: SecretStr = SecretStr("")
    smtp_from: Annotated[str, AfterValidator(_sender)] = ""

    @model_validator(mode="after")
    def _smtp_is_complete(self) -> Self:
        _require(self, "smtp_host", "smtp_from")
        _require(self, "smtp_username", "smtp_password")
        return self

    def security(self) -> Security:
        if self.smtp_security:
            return self.smtp_security
        return "tls" if self.smtp_port == _IMPLICIT_TLS_PORT else "none" if is_loopback(self.smtp_host) else "starttls"


def _template_ids(given: str | dict[str, str]) -> dict[str, str]:
    if isinstance(given, dict):
        return given
    ids = {}
    for pair in filter(None, "".join(given.lower().split()).split(",")):
        name, _, template_id = pair.partition("=")
        if name not in KINDS or "sms" not in KINDS[name].channels:
            raise ValueError(f"{name} is not a notice that goes by SMS")
        if not template_id.isdecimal():
            raise ValueError(f"{name} needs its DLT template's id, as in {name}=1107000000000000001")
        ids[name] = template_id
    return ids


class SmsSettings(Settings):
    sms_account_sid: str = Field("", pattern=r"^[\w.-]*$")
    sms_api_key: SecretStr = SecretStr("")
    sms_api_token: SecretStr = SecretStr("")
    sms_sender: str = ""
    sms_entity_id: str = Field("", pattern=r"^[0-9]*$")
    sms_template_ids: Annotated[dict[str, str], NoDecode, BeforeValidator(_template_ids)] = {}
    sms_base_url: AnyHttpUrl = AnyHttpUrl("https://api.in.exotel.com")

    @model_validator(mode="after")
    def _sms_is_complete(self) -> Self:
        needed = ("sms_api_key", "sms_api_token", "sms_sender", "sms_entity_id", "sms_template_ids")
        _require(self, "sms_account_sid", *needed)
        return self


class NotifierSettings(AgentSettings, SigningSettings, SmtpSettings, SmsSettings):
    webhook_url: AnyHttpUrl | None = None
    webhook_events: str = ""
    webhook_first_retry_seconds: float = Field(5, gt=0)
    fcm_credentials_file: FilePath | None = None
    fcm_base_url: AnyHttpUrl = AnyHttpUrl("https://fcm.googleapis.com")
    fcm_driver_topic: str = Field("drivers", pattern=r"^[A-Za-z0-9_.~%-]{1,200}$")
    notice_templates_dir: DirectoryPath | None = None
    notice_first_retry_seconds: float = Field(5, gt=0)

    @property
    def tells_people(self) -> bool:
        return bool(self.fcm_credentials_file or self.smtp_host or self.sms_account_sid)

    def wanted_events(self) -> frozenset[str]:
        """Empty means all."""
        return frozenset(self.webhook_events.replace(",", " ").lower().split())


class ContactSettings(DatabaseSettings, EncryptionSettings):
    """Needed only with a channel to people."""
