"""The settings that decide how callers prove who they are."""

from typing import Annotated, Self
from urllib.parse import urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from pydantic import AfterValidator, AnyHttpUrl, BeforeValidator, Field, IPvAnyNetwork, SecretStr, model_validator
from pydantic_settings import NoDecode

from splitroute_common.loopback import is_loopback
from splitroute_common.settings import Settings, comma_separated

_LISTED = BeforeValidator(lambda text: [part.strip() for part in text.split(",") if part.strip()])
_Period = Annotated[float, Field(gt=0, le=100_000, allow_inf_nan=False)]
_SECRET_BYTES_MIN = 32


def _some_keys(keys: SecretStr) -> SecretStr:
    if not comma_separated(keys):
        raise ValueError("must hold at least one key")
    return keys


def _signing_secrets(secrets: SecretStr) -> SecretStr:
    if min((len(secret.encode()) for secret in comma_separated(secrets)), default=0) < _SECRET_BYTES_MIN:
        raise ValueError(f"each secret must be at least {_SECRET_BYTES_MIN} bytes")
    try:
        for secret in comma_separated(secrets):
            jwt.Key.load(secret, "HS256")
    except jwt.InvalidKeyError:
        raise ValueError("must hold secrets: a public key goes in SPLITROUTE_JWT_PUBLIC_KEY") from None
    return secrets


def algorithm_of(public_key_pem: str) -> str:
    """The key decides the algorithm, so a token cannot choose a weaker one."""
    try:
        key = load_pem_public_key(public_key_pem.encode())
    except ValueError:
        key = None
    if isinstance(key, rsa.RSAPublicKey) and key.key_size >= 2048:
        return "RS256"
    if isinstance(key, ec.EllipticCurvePublicKey) and isinstance(key.curve, ec.SECP256R1):
        return "ES256"
    if isinstance(key, ed25519.Ed25519PublicKey):
        return "EdDSA"
    raise ValueError("must be a public key in PEM: RSA of 2048 bits or more, P-256 or Ed25519")


def _public_key(pem: str) -> str:
    algorithm_of(pem)
    return pem


def _origin(typed: str) -> str:
    url = urlsplit(typed.lower())
    if not (url.scheme and url.netloc) or url.path.strip("/") or "*" in typed:
        raise ValueError("each must be an origin such as https://app.example.com")
    return f"{url.scheme}://{url.netloc}"


def private_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(parts.hostname)):
        raise ValueError("must start with https://")
    return url


class AccessSettings(Settings):
    api_key: Annotated[SecretStr, AfterValidator(_some_keys)] = Field(SecretStr(""), validate_default=False)
    public_url: AnyHttpUrl | None = None

    jwt_secret: Annotated[SecretStr, AfterValidator(_signing_secrets)] | None = None
    jwt_public_key: Annotated[str, AfterValidator(_public_key)] | None = None
    jwt_audience: str = "splitroute"
    jwt_issuer: str | None = None
    cors_origins: Annotated[list[Annotated[str, AfterValidator(_origin)]], NoDecode, _LISTED] = Field(
        [], validate_default=False
    )

    oidc_issuer: Annotated[str, AfterValidator(private_url)] | None = None
    oidc_client_id: str | None = None
    session_idle_minutes: _Period = 30
    session_hours: _Period = 12
    trusted_proxies: Annotated[list[IPvAnyNetwork], NoDecode, _LISTED] = "127.0.0.0/8, ::1"  # type: ignore[assignment]

    approval_hours: _Period = 24
    second_person_wait_hours: float = Field(24, ge=0, le=100_000, allow_inf_nan=False)

    @model_validator(mode="after")
    def _check_oidc_is_whole(self) -> Self:
        if (self.oidc_issuer is None) != (self.oidc_client_id is None):
            raise ValueError("set both SPLITROUTE_OIDC_ISSUER and SPLITROUTE_OIDC_CLIENT_ID, or neither")
        return self
