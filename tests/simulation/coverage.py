"""Everything that a long run must reach. A fault that never struck, or a rule never used, has proved nothing."""

from simulation import faults

_EVENTS = """
    payee_registered payee_changed onboarding_retried account_created account_adopted account_updated account_unlinked
    account_pending account_active account_rejected account_action_required account_stalled bank_change_requested
    bank_change_approved bank_change_declined bank_change_refused bank_changed bank_change_completed
    order_placed order_changed order_adopted razorpay_order_created razorpay_order_failed client_signature_verified
    payment_authorized payment_captured payment_failed payment_lapsed payment_fee_reported payment_amount_mismatch
    payment_already_refunded payment_notes_disagree payment_stuck_authorized payment_disputed duplicate_capture
    late_capture_on_canceled_order wallet_debited paid_from_wallet
    restaurant_accepted restaurant_rejected restaurant_reported_closed restaurant_unanswered_warning_sent
    answer_clock_started
    order_progressed confirmation_waived confirmation_backfilled deadline_extended order_canceled
    driver_compensation_manual_review driver_assigned driver_reassigned order_picked_up order_delivered
    order_closed_undelivered order_stalled payable_booked books_adjusted
    driver_transfer_created restaurant_transfer_created driver_transfer_blocked_no_account share_became_payable
    transfer_processed transfer_failed transfer_fee_reported transfer_retried transfer_retries_ended transfer_adopted
    transfer_twin_found transfer_released transfer_release_waiting transfer_release_job_permanently_failed
    transfer_reversed transfer_reversal_failed transfer_made_outside transfer_released_outside transfer_reversed_outside
    stale_webhook_event_ignored gateway_call_failing gateway_call_recovered
    refund_requested refund_created refund_processed refund_failed refund_blocked_low_balance refund_made_outside
    admin_retry_refund admin_manual_refund possible_double_refund
    wallet_credit_requested wallet_credited wallet_refund_fallback command_waiting command_refused
    partial_refund_requested share_left_as_payable reversal_left_as_debt debt_recovery_begun payee_compensated
    tip_order_created tip_added tip_captured
    dispute_updated dispute_assigned dispute_deadline_near dispute_lost dispute_won
    cash_netted cash_deposited opening_balance_booked balance_adjusted tds_caught_up payee_frozen payee_unfrozen
    payout_begun payout_paid payout_failed payout_returned payout_fee_reported
"""
_STATUS_MOVES = {
    "unpaid": "processing paid_held refund_pending",
    "processing": "unpaid paid_held",
    "paid_held": "partially_released paid refund_pending",
    "partially_released": "paid",
    "refund_pending": "refunded refund_failed",
    "refund_failed": "refund_pending refunded refunded_to_wallet",
}

EXPECTED = [
    *(f"event {name}" for name in _EVENTS.split()),
    *(f"status {before} -> {after}" for before, afters in _STATUS_MOVES.items() for after in afters.split()),
    *(f"outcome {outcome}" for outcome in ("done", "refused", "deferred", "blocked", "expired", "unknown")),
    *(f"fault {fault}" for fault in (*faults.CHANCE_FAULTS, *faults.BLOWS, "refund bounced", "linked account empty")),
    *(f"gateway fault {kind}" for kind in faults.GATEWAY_FAULTS),
    *(f"switch {name}={value}" for name, values in faults.SWITCHES.items() for value in values),
    *(f"rule {which}" for which in ("for a coupon", "for GST on food", "for no PAN", "of one restaurant for a period")),
    "refusal OVER_ROLE_LIMIT",
    *("claim already taken", "event repeated", "webhook routed by look-up", "order deleted", "order kept"),
]
