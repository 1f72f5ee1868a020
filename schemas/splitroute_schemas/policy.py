"""The settings that the money rules obey. A writer stamps them on an input, so that a replay decides the same."""

from typing import Literal

from splitroute_schemas.record import Record

SECOND_MS = 1000
MINUTE_MS = 60 * SECOND_MS
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS


class Timing(Record, kw_only=True):
    """How calls to Razorpay are paced."""

    call_deadline_ms: int = 30 * SECOND_MS
    call_timeout_ms: int = 15 * SECOND_MS
    list_lag_ms: int = 5 * MINUTE_MS
    first_retry_ms: int = 10 * SECOND_MS
    first_poll_ms: int = 5 * SECOND_MS


class Rates(Record, kw_only=True):
    """What the dated rules came to for one order, in millionths. `tax_year` is the year in which its April falls.

    With `tds_threshold_paise`, TDS is not withheld now, and falls due only if the restaurant's year passes that.
    """

    commission_ppm: int = 0
    gst_on_food_ppm: int = 0
    gst_on_delivery_ppm: int = 0
    gst_on_fees_ppm: int = 0
    tds_ppm: int = 0
    tds_threshold_paise: int = 0
    tax_year: int = 0


class OrderPolicy(Record, kw_only=True):
    """Fixed on an order when it is placed. A release that changes an outcome raises `rules_version`."""

    rules_version: int = 1
    timing: Timing
    restaurant_transfer_source: Literal["order", "payment"] = "order"
    platform_remits_tax: bool = True
    refund_speed: Literal["normal", "optimum"] = "optimum"
    unpaid_expiry_ms: int = 30 * MINUTE_MS
    capture_poll_ms: int = 15 * MINUTE_MS
    answer_warning_ms: int = 3 * MINUTE_MS
    answer_timeout_ms: int = 5 * MINUTE_MS
    schedule_lead_ms: int = 30 * MINUTE_MS
    capture_authorized: bool = True
    wallet_fallback: bool = True
    wallet_fallback_descriptions: list[str] = []
    rates: Rates | None = None
    recovers_debts: bool = True
    disputes_borne_by: Literal["platform", "restaurant", "pro_rata"] = "platform"


class PayeePolicy(Record, kw_only=True):
    rules_version: int = 1
    timing: Timing
    cooling_ms: int = DAY_MS
    bank_change_wait_ms: int = DAY_MS


class Setting(Record, kw_only=True):
    """Something that changes without a deploy. On the settings topic, it replaces the one with the same key."""

    @property
    def key(self) -> str:
        raise NotImplementedError


class Gate(Setting, kw_only=True):
    """Whether restaurants must answer, and from when. Stamped on each input that asks, so a change acts at once."""

    enabled: bool = True
    from_ms: int = 0

    @property
    def key(self) -> str:
        return "confirmation"


class AnswerTimes(Setting, kw_only=True):
    """For orders placed from now on. One that is null is left to the API's environment."""

    timeout_ms: int | None = None
    schedule_lead_ms: int | None = None

    @property
    def key(self) -> str:
        return "answer-times"


class Slab(Record, kw_only=True):
    """The handling fee for subtotals from `from_paise` up to the next slab's. `rate_ppm` is in millionths."""

    from_paise: int
    flat_paise: int = 0
    rate_ppm: int = 0


class FeeSlabs(Setting, kw_only=True):
    """A zone's slabs in rising order, the first from 0. The empty zone's serve every zone that has none."""

    zone: str
    slabs: list[Slab]

    @property
    def key(self) -> str:
        return f"fee-slabs/{self.zone}"
