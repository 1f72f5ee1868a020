"""When the cause of an item in the attention queue is gone. An alert that is not listed here waits for a person."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Standing(NamedTuple):
    """An order or payee as it is now, with the names of all its events and of those since the item last came up."""

    shown: dict[str, Any]
    events: list[str]
    later_events: list[str]


Rule = Callable[[Standing], bool]


def _followed_by(*names: str) -> Rule:
    return lambda now: any(name in now.later_events for name in names)


def _no_longer(field: str, value: str) -> Rule:
    return lambda now: bool(now.shown[field] != value)


def _no_refund_is_failed(now: Standing) -> bool:
    if "refund_needs_attention" in now.shown:
        return not now.shown["refund_needs_attention"] and now.shown["payment_status"] != "refund_failed"
    # An earlier release's snapshot, in which every refund is whole.
    latest = {refund["razorpay_payment_id"]: refund for refund in now.shown["refunds"]}
    unrepaid = any(refund["status"] == "failed" and refund["refund_method"] == "original" for refund in latest.values())
    return not unrepaid and now.shown["payment_status"] != "refund_failed"


def _no_share_is_payable(now: Standing) -> bool:
    return not any(share["payable_paise"] for share in now.shown["shares"])


def _nothing_earned_is_held(now: Standing) -> bool:
    earned = {share["type"] for share in now.shown["shares"] if share["earned"]}
    return not any(transfer["on_hold"] and transfer["type"] in earned for transfer in now.shown["transfers"])


def _no_reversal_is_refused(now: Standing) -> bool:
    """An order's other transfer may come back while this one does not."""
    is_stuck = any(transfer["on_hold"] and transfer["error_message"] for transfer in now.shown["transfers"])
    return "transfer_reversed" in now.later_events and not is_stuck


def _has_moved_on(now: Standing) -> bool:
    return bool(now.later_events)


def _no_dispute_is_unanswered(now: Standing) -> bool:
    return all(dispute["status"] in ("under_review", "won", "lost", "closed") for dispute in now.shown["disputes"])


def _is_paid_out_afresh(now: Standing) -> bool:
    """By a payout that began afterwards, since an earlier one did not hold this money."""
    later = now.later_events
    return "payout_begun" in later and "payout_paid" in later[later.index("payout_begun") :]


def _driver_is_compensated(now: Standing) -> bool:
    return any(paid["payee"].startswith("drivers/") for paid in now.shown.get("compensations", ()))


def _no_call_is_failing(now: Standing) -> bool:
    return now.events.count("gateway_call_recovered") >= now.events.count("gateway_call_failing")


IS_GONE: dict[str, Rule] = {
    "refund_failed": _no_refund_is_failed,
    "refund_blocked_low_balance": _no_refund_is_failed,
    "transfer_failed": _no_share_is_payable,
    "driver_transfer_blocked_no_account": _no_share_is_payable,
    "share_became_payable": _no_share_is_payable,
    "transfer_release_job_permanently_failed": _nothing_earned_is_held,
    "transfer_reversal_failed": _no_reversal_is_refused,
    "payment_stuck_authorized": _followed_by("payment_captured", "payment_lapsed", "late_capture_on_canceled_order"),
    "payment_disputed": _no_dispute_is_unanswered,
    "dispute_deadline_near": _no_dispute_is_unanswered,
    "payout_failed": _is_paid_out_afresh,
    "payout_returned": _is_paid_out_afresh,
    "driver_compensation_manual_review": _driver_is_compensated,
    "order_stalled": _has_moved_on,
    # The activity that clears it is kept for 200 days, and a rebuild may come later than that.
    "input_parked": _has_moved_on,
    "gateway_call_failing": _no_call_is_failing,
    "account_rejected": _no_longer("status", "rejected"),
    "account_action_required": _no_longer("status", "action_required"),
    "account_stalled": _no_longer("status", "pending"),
    "bank_change_requested": _no_longer("bank_change", "requested"),
    "bank_change_refused": _followed_by("bank_changed"),
}
