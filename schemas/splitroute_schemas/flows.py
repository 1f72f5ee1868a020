"""The events whose amounts add up to the money captured, released and refunded."""

FLOWS = {
    "payment_captured": "captured",
    "tip_captured": "captured",
    "duplicate_capture": "captured",
    "late_capture_on_canceled_order": "captured",
    "payment_amount_mismatch": "captured",
    "payment_already_refunded": "captured",
    "transfer_released": "released",
    "transfer_released_outside": "released",
    "refund_processed": "refunded",
    "possible_double_refund": "refunded",
    "admin_manual_refund": "refunded",
    "wallet_refund_fallback": "refunded",
}
