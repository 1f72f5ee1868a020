"""Typed settings from the environment. Each service combines the groups that it needs."""

import base64
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    BeforeValidator,
    Field,
    FilePath,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from splitroute_schemas.topics import Topic

_PREFIX = "SPLITROUTE_"


class CannotStart(Exception):
    """Something that an operator must put right. Shown as its message alone."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, extra="ignore", frozen=True)


S = TypeVar("S", bound=Settings)


def load(settings_type: type[S]) -> S:
    """Reads the environment, and names every setting that is missing or wrong without showing its value."""
    try:
        return settings_type()
    except ValidationError as invalid:
        problems = []
        for error in invalid.errors(include_input=False):
            name = str(error["loc"][0]).upper() if error["loc"] else ""
            name = name if name.startswith("RAZORPAY_") or not name else _PREFIX + name
            reason = error["msg"].removeprefix("Value error, ")
            problems.append(f"{name} is not set" if error["type"] == "missing" else f"{name}: {reason}".lstrip(": "))
        raise CannotStart("; ".join(problems)) from None


def comma_separated(secret: SecretStr) -> list[str]:
    return [part.strip() for part in secret.get_secret_value().split(",") if part.strip()]


class HostSettings(Settings):
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    probe_port: int | None = Field(None, ge=1, le=65535)
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(lambda text: text.strip().lower())
    ] = "info"


class TopicSettings(Settings):
    topic_prefix: str = Field("splitroute", pattern=r"^[A-Za-z0-9_.-]{1,100}$")
    partitions: int = Field(12, ge=1, le=1000)
    replication_factor: int = Field(3, ge=1)

    def name_of(self, topic: Topic) -> str:
        return f"{self.topic_prefix}.{topic.name}"


_ANY_CASE = BeforeValidator(lambda text: text.strip().upper())


class KafkaSettings(TopicSettings):
    kafka_bootstrap_servers: str
    kafka_security_protocol: Annotated[Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"], _ANY_CASE] = (
        "PLAINTEXT"
    )
    kafka_sasl_mechanism: Annotated[Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"], _ANY_CASE] = "SCRAM-SHA-512"
    kafka_sasl_username: str | None = None
    kafka_sasl_password: SecretStr | None = None
    kafka_ca_file: FilePath | None = None
    kafka_cert_file: FilePath | None = None
    kafka_key_file: FilePath | None = None
    schema_registry_url: AnyHttpUrl | None = None
    schema_registry_username: str | None = None
    schema_registry_password: SecretStr | None = None
    schema_registry_ca_file: FilePath | None = None

    @property
    def kafka_uses_tls(self) -> bool:
        return self.kafka_security_protocol.endswith("SSL")

    @model_validator(mode="after")
    def _security_fits_together(self) -> Self:
        """A setting that the protocol would ignore is refused: whoever gave it believes that it protects them."""
        protocol = f"{_PREFIX}KAFKA_SECURITY_PROTOCOL is {self.kafka_security_protocol}"
        login = self.kafka_sasl_username, self.kafka_sasl_password
        if self.kafka_security_protocol.startswith("SASL"):
            if not all(login):
                raise ValueError(f"{protocol}, which needs {_PREFIX}KAFKA_SASL_USERNAME and _PASSWORD")
        elif any(login):
            raise ValueError(f"{protocol}, which would ignore the SASL user: use SASL_SSL")
        if not self.kafka_uses_tls and (self.kafka_ca_file or self.kafka_cert_file or self.kafka_key_file):
            raise ValueError(f"{protocol}, which would ignore the certificate files: use SSL or SASL_SSL")
        if bool(self.kafka_cert_file) != bool(self.kafka_key_file):
            raise ValueError(f"{_PREFIX}KAFKA_CERT_FILE and {_PREFIX}KAFKA_KEY_FILE go together")
        if self.kafka_security_protocol == "SASL_PLAINTEXT" and self.kafka_sasl_mechanism == "PLAIN":
            raise ValueError(f"{protocol}, over which PLAIN would send the password in the clear: use SASL_SSL")
        return self

    @model_validator(mode="after")
    def _registry_login_is_whole(self) -> Self:
        name = f"{_PREFIX}SCHEMA_REGISTRY"
        if self.schema_registry_url and self.schema_registry_url.username:
            raise ValueError(f"{name}_URL is shown in errors, so give its login in {name}_USERNAME and _PASSWORD")
        if bool(self.schema_registry_username) != bool(self.schema_registry_password):
            raise ValueError(f"{name}_USERNAME and {name}_PASSWORD go together")
        return self


class AgentSettings(KafkaSettings):
    state_dir: Path
    session_timeout_s: float = Field(10, ge=1, le=60)
    standby_replicas: int = Field(0, ge=0)
    group_instance_id: str | None = Field(None, pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,199}$")


def _postgres_url(url: SecretStr) -> SecretStr:
    if not url.get_secret_value().startswith(("postgresql://", "postgres://")):
        raise ValueError("must start with postgresql://")
    return url


class DatabaseSettings(Settings):
    database_url: Annotated[SecretStr, AfterValidator(_postgres_url)]


def _aes_keys(keys: SecretStr) -> SecretStr:
    try:
        lengths = {len(base64.b64decode(key, validate=True)) for key in comma_separated(keys)}
    except ValueError:
        lengths = set()
    if lengths != {32}:
        raise ValueError("each key must be 32 bytes in base64, as from `openssl rand -base64 32`")
    return keys


class EncryptionSettings(Settings):
    encryption_keys: Annotated[SecretStr, AfterValidator(_aes_keys)]


class RazorpayKeySettings(Settings):
    razorpay_key_id: str = Field(validation_alias="RAZORPAY_KEY_ID")
    razorpay_key_secret: SecretStr = Field(validation_alias="RAZORPAY_KEY_SECRET")


class RazorpaySettings(RazorpayKeySettings):
    razorpay_base_url: AnyHttpUrl = Field(AnyHttpUrl("https://api.razorpay.com"), validation_alias="RAZORPAY_BASE_URL")
    razorpay_concurrency: int = Field(128, ge=1, validation_alias="RAZORPAY_CONCURRENCY")
    razorpay_calls_per_second: float = Field(2000, gt=0, validation_alias="RAZORPAY_CALLS_PER_SECOND")
