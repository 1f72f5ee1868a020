"""What is fixed for a run, and what can be switched during it."""

from typing import Annotated, Literal

import msgspec

Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e10)]
Rate = Annotated[float, msgspec.Meta(ge=0, le=1)]
Paise = Annotated[int, msgspec.Meta(ge=0, le=10**15)]
GstRounding = Literal["each_half", "whole"]


class Switches(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Timings, and each behaviour on which Razorpay's public sources are silent or disagree."""

    unique_order_receipts: bool = False
    payment_notes: Literal["payer_wins", "order_wins", "payer_only"] = "payer_wins"

    mixed_transfers: bool = True
    payment_lists_order_transfers: bool = True
    fees_may_exceed_payment: bool = True
    reversal_frees_transfer_cap: bool = True
    inactive_recipient: Literal["fail_later", "refuse"] = "fail_later"
    low_balance_transfer: Literal["fail_later", "refuse"] = "fail_later"
    transfer_retry_keeps_id: bool = True
    transfer_retry_after_refund: bool = True
    direct_transfers: bool = True
    direct_transfer_outcome: Literal["processed", "pending", "fail_later"] = "processed"
    transfer_key_clash_status: Literal[400, 409] = 400

    reverse_all: Literal["what_it_can", "payment_transfers_only", "nothing", "all_or_refuse"] = "what_it_can"
    instant_refunds: bool = True
    failed_refund_restores_payment: bool = True
    refunds_below_one_rupee: bool = False
    dispute_deduction: Literal["on_loss", "on_opening"] = "on_loss"

    gst_rounding: GstRounding = "each_half"
    instant_refund_fee_paise: Paise = 0  # Before GST.

    daily_settlements: bool = False
    settlement_reserve_paise: Paise = 0
    settlement_delay_s: Seconds = 0.0
    settlement_failure_rate: Rate = 0.0
    settlement_event_account: Literal["recipient", "platform"] = "recipient"
    reversal_row_type: Literal["reversal", "transfer", "adjustment"] = "reversal"

    list_order: Literal["newest_first", "oldest_first"] = "newest_first"
    list_bounds: Literal["inclusive", "exclusive", "from_only", "to_only"] = "inclusive"

    active_bank_editable: bool = True
    repeated_product_request: Literal["return_existing", "refuse"] = "return_existing"
    bank_check_passes: bool = True
    account_echo_differs: bool = False

    list_lag_s: Seconds = 2.0
    transfer_delay_s: Seconds = 0.05
    refund_delay_s: Seconds = 0.2
    activation_delay_s: Seconds = 0.2
    cooling_s: Seconds = 0.0
    latency_s: Seconds = 0.0

    webhooks_enabled: bool = True
    webhook_drop_rate: Rate = 0.0
    webhook_duplicate_rate: Rate = 0.0
    webhook_jitter_s: Seconds = 0.0


class Config(msgspec.Struct, frozen=True, kw_only=True):
    key_id: str
    key_secret: str
    webhook_secret: str
    opening_balance_paise: int = 10_000_000

    def __repr__(self) -> str:
        return f"Config(key_id={self.key_id!r})"
