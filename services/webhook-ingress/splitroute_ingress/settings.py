"""What the ingress reads from the environment."""

from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from splitroute_common.settings import EncryptionSettings, KafkaSettings, Settings


def _utc_unless_zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class SecretSettings(Settings):
    secret: SecretStr = Field(validation_alias="RAZORPAY_WEBHOOK_SECRET")
    previous_secret: SecretStr | None = Field(None, validation_alias="RAZORPAY_WEBHOOK_SECRET_PREVIOUS")
    secret_changed_at: Annotated[datetime, AfterValidator(_utc_unless_zoned)] | None = Field(
        None, validation_alias="RAZORPAY_WEBHOOK_SECRET_CHANGED_AT"
    )
    secret_overlap_hours: float = Field(24, ge=0, le=24 * 365, validation_alias="RAZORPAY_WEBHOOK_SECRET_OVERLAP_HOURS")

    @model_validator(mode="after")
    def _check_previous_secret_expires(self) -> Self:
        if (self.previous_secret is None) != (self.secret_changed_at is None):
            raise ValueError(
                "set both RAZORPAY_WEBHOOK_SECRET_PREVIOUS and RAZORPAY_WEBHOOK_SECRET_CHANGED_AT, or neither"
            )
        return self


class IngressSettings(SecretSettings, KafkaSettings, EncryptionSettings):
    pass
