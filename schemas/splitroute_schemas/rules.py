"""Commission and tax, as rules that each hold for a period."""

from typing import Literal

from splitroute_schemas.policy import Setting
from splitroute_schemas.record import Record

RuleKind = Literal["commission", "discount_funding", "gst_on_food", "gst_on_delivery", "gst_on_fees", "tds"]


class Rule(Record, kw_only=True):
    """For orders placed from `from_ms` until just before `to_ms`, or for ever if that is 0. Rates are in millionths.

    `remitted_by` is for GST on food. `no_pan_rate_ppm` and `threshold_paise` are for TDS.
    """

    from_ms: int
    to_ms: int = 0
    rate_ppm: int
    remitted_by: Literal["platform", "restaurant"] = "platform"
    no_pan_rate_ppm: int = 0
    threshold_paise: int = 0


class RuleBook(Setting, kw_only=True):
    """Rules of one kind that do not overlap.

    `scope` is a restaurant's key, or `discounts/` and a code. The empty scope's serve whatever has none of its own.
    """

    kind: RuleKind
    scope: str = ""
    rules: list[Rule] = []

    @property
    def key(self) -> str:
        return f"rules/{self.kind}/{self.scope}"
