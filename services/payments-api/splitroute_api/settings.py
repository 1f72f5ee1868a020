"""The service's settings, and the policies that it stamps on commands."""

from typing import Annotated, Literal

import msgspec
from pydantic import BeforeValidator, Field
from pydantic_settings import NoDecode

from splitroute_api.access.rules import Role
from splitroute_api.access.settings import AccessSettings
from splitroute_common.settings import (
    DatabaseSettings,
    EncryptionSettings,
    KafkaSettings,
    RazorpayKeySettings,
)
from splitroute_schemas.policy import HOUR_MS, MINUTE_MS, SECOND_MS, OrderPolicy, PayeePolicy, Timing

_TIMING = Timing()
_ORDER = OrderPolicy(timing=_TIMING)
_PAYEE = PayeePolicy(timing=_TIMING)

_Wait = Annotated[float, Field(ge=0, le=100_000, allow_inf_nan=False)]
_Period = Annotated[float, Field(ge=0.001, le=100_000, allow_inf_nan=False)]
_ANY_CASE = BeforeValidator(lambda text: text.strip().lower())


def _texts(setting: str) -> list[str]:
    """Blank entries are dropped, since an empty text would match every error."""
    try:
        texts = msgspec.json.decode(setting, type=list[str]) if setting.lstrip().startswith("[") else setting.split("|")
    except msgspec.DecodeError:
        raise ValueError("must be a JSON list of texts, or texts separated by |") from None
    return [text.strip() for text in texts if text.strip()]


class ApiSettings(AccessSettings, KafkaSettings, DatabaseSettings, EncryptionSettings, RazorpayKeySettings):
    restaurant_transfer_source: Annotated[Literal["order", "payment"], _ANY_CASE] = _ORDER.restaurant_transfer_source
    platform_remits_tax: bool = _ORDER.platform_remits_tax
    refund_speed: Annotated[Literal["normal", "optimum"], _ANY_CASE] = Field(
        _ORDER.refund_speed, validation_alias="RAZORPAY_REFUND_SPEED"
    )
    unpaid_expiry_minutes: _Period = _ORDER.unpaid_expiry_ms / MINUTE_MS
    capture_poll_minutes: _Period = _ORDER.capture_poll_ms / MINUTE_MS
    answer_warning_minutes: _Period = _ORDER.answer_warning_ms / MINUTE_MS
    answer_timeout_minutes: _Period = _ORDER.answer_timeout_ms / MINUTE_MS
    schedule_lead_minutes: _Wait = _ORDER.schedule_lead_ms / MINUTE_MS
    capture_authorized: bool = _ORDER.capture_authorized
    wallet_fallback: bool = Field(_ORDER.wallet_fallback, validation_alias="RAZORPAY_WALLET_FALLBACK_ENABLED")
    wallet_fallback_descriptions: Annotated[list[str], NoDecode, BeforeValidator(_texts)] = Field(
        [], validation_alias="RAZORPAY_WALLET_FALLBACK_ALLOWED_DESCRIPTIONS", validate_default=False
    )
    recover_debts: bool = _ORDER.recovers_debts
    disputes_borne_by: Annotated[Literal["platform", "restaurant", "pro_rata"], _ANY_CASE] = _ORDER.disputes_borne_by
    support_refund_limit_paise: int = Field(100_000, ge=0, le=10**12)
    finance_refund_limit_paise: int = Field(2_500_000, ge=0, le=10**12)

    account_cooling_hours: _Wait = _PAYEE.cooling_ms / HOUR_MS
    bank_change_wait_hours: _Wait = _PAYEE.bank_change_wait_ms / HOUR_MS

    call_deadline_seconds: _Period = _TIMING.call_deadline_ms / SECOND_MS
    call_timeout_seconds: _Period = _TIMING.call_timeout_ms / SECOND_MS
    list_lag_seconds: _Wait = _TIMING.list_lag_ms / SECOND_MS
    first_retry_seconds: _Period = _TIMING.first_retry_ms / SECOND_MS
    first_poll_seconds: _Period = _TIMING.first_poll_ms / SECOND_MS

    def order_policy(self) -> OrderPolicy:
        return OrderPolicy(
            timing=self._timing(),
            restaurant_transfer_source=self.restaurant_transfer_source,
            platform_remits_tax=self.platform_remits_tax,
            refund_speed=self.refund_speed,
            unpaid_expiry_ms=round(self.unpaid_expiry_minutes * MINUTE_MS),
            capture_poll_ms=round(self.capture_poll_minutes * MINUTE_MS),
            answer_warning_ms=round(self.answer_warning_minutes * MINUTE_MS),
            answer_timeout_ms=round(self.answer_timeout_minutes * MINUTE_MS),
            schedule_lead_ms=round(self.schedule_lead_minutes * MINUTE_MS),
            capture_authorized=self.capture_authorized,
            wallet_fallback=self.wallet_fallback,
            wallet_fallback_descriptions=self.wallet_fallback_descriptions,
            recovers_debts=self.recover_debts,
            disputes_borne_by=self.disputes_borne_by,
        )

    def refund_limit_paise(self, role: Role | None) -> int | None:
        """For one order's partial refunds and compensations together. The platform has no role, and no limit."""
        if role is None:
            return None
        return self.finance_refund_limit_paise if role in ("finance", "admin") else self.support_refund_limit_paise

    def payee_policy(self) -> PayeePolicy:
        return PayeePolicy(
            timing=self._timing(),
            cooling_ms=round(self.account_cooling_hours * HOUR_MS),
            bank_change_wait_ms=round(self.bank_change_wait_hours * HOUR_MS),
        )

    def _timing(self) -> Timing:
        return Timing(
            call_deadline_ms=round(self.call_deadline_seconds * SECOND_MS),
            call_timeout_ms=round(self.call_timeout_seconds * SECOND_MS),
            list_lag_ms=round(self.list_lag_seconds * SECOND_MS),
            first_retry_ms=round(self.first_retry_seconds * SECOND_MS),
            first_poll_ms=round(self.first_poll_seconds * SECOND_MS),
        )
