"""What reconciliation reads from the environment."""

from pydantic import Field, SecretStr

from splitroute_common.settings import RazorpaySettings, Settings, load


class ReconciliationSettings(Settings):
    reconcile_hour_ist: int = Field(4, ge=0, le=23)
    reconcile_days: int = Field(7, ge=1, le=200)
    reconcile_calls_per_second: float = Field(5, gt=0)
    reconcile_grace_seconds: float = Field(900, ge=0)
    settlement_overdue_days: int = Field(10, ge=1)
    gateway_reserve_paise: int = Field(0, ge=0)


class _AnyKey(Settings):
    key_id: str = Field("", validation_alias="RAZORPAY_KEY_ID")
    key_secret: SecretStr | None = Field(None, validation_alias="RAZORPAY_KEY_SECRET")


def razorpay_if_given() -> RazorpaySettings | None:
    """Half of a key is a mistake, and is refused."""
    given = load(_AnyKey)
    return load(RazorpaySettings) if given.key_id or given.key_secret else None
