"""What reconciliation reads from the environment."""

from typing import Self

from pydantic import Field, SecretStr, model_validator

from splitroute_common.settings import RazorpaySettings, Settings


class ReconciliationSettings(Settings):
    reconcile_hour_ist: int = Field(4, ge=0, le=23)
    reconcile_days: int = Field(7, ge=1, le=200)
    reconcile_calls_per_second: float = Field(5, gt=0)
    reconcile_grace_seconds: float = Field(900, ge=0)
    settlement_overdue_days: int = Field(10, ge=1)
    gateway_reserve_paise: int = Field(0, ge=0)


class OptionalRazorpaySettings(RazorpaySettings):
    razorpay_key_id: str = Field("", validation_alias="RAZORPAY_KEY_ID")
    razorpay_key_secret: SecretStr = Field(SecretStr(""), validation_alias="RAZORPAY_KEY_SECRET")

    @model_validator(mode="after")
    def _key_is_whole(self) -> Self:
        if bool(self.razorpay_key_id) != bool(self.razorpay_key_secret.get_secret_value()):
            raise ValueError("RAZORPAY_KEY_ID and RAZORPAY_KEY_SECRET go together")
        return self
