"""Each kind of item in the attention queue: whose it is, and what to do next. One that is not listed is `OTHER`."""

from typing import Literal, NamedTuple

Team = Literal["support", "finance", "operations"]
Retry = Literal["refund", "work", "resume", "replay"]


class Kind(NamedTuple):
    """`lane` is the lane whose failure it counts as. `retry` is how it can be tried again.

    `closes_itself` forbids closing it by hand: somebody waits for money, and nothing else would show it.
    """

    team: Team
    next_step: str
    lane: str = ""
    retry: Retry | None = None
    closes_itself: bool = False


OTHER = Kind("operations", "Read the message, deal with it, and close this item with a note")

_REFUND = "Remove the cause and retry the refund, or repay the customer by hand and record it"
_PAYABLE = "Fix the account or the balance. Do not pay the share by hand within four days, while it is retried"
_HOURLY = "Remove the cause, and retry. It is also retried every hour"
_OUTSIDE = Kind("finance", "Somebody used Razorpay's dashboard. It is booked: check that it was meant")
_TAMPERING = Kind("finance", "The money is dealt with. Look for tampering")
_ACCOUNT = Kind("support", "Correct the payee's details, or retry its onboarding", retry="work")
_PASSED_OVER = Kind("operations", "A record was passed over or disagrees. The message says where it is", "ledger")

KINDS = {
    "refund_failed": Kind("support", _REFUND, "refunds", "refund", closes_itself=True),
    "refund_blocked_low_balance": Kind(
        "finance", "Add funds at Razorpay, and retry the refund", "refunds", "refund", closes_itself=True
    ),
    "possible_double_refund": Kind("finance", "Recover the money from the customer"),
    "transfer_reversal_failed": Kind("finance", _HOURLY, "refunds", "work"),
    "transfer_release_job_permanently_failed": Kind("finance", _HOURLY, "gateway", "work", closes_itself=True),
    "transfer_failed": Kind("finance", _PAYABLE, "gateway", "work"),
    "driver_transfer_blocked_no_account": Kind("finance", _PAYABLE),
    "share_became_payable": Kind("finance", _PAYABLE),
    "refund_made_outside": _OUTSIDE,
    "transfer_made_outside": _OUTSIDE,
    "transfer_released_outside": _OUTSIDE,
    "transfer_reversed_outside": _OUTSIDE,
    "payment_amount_mismatch": _TAMPERING,
    "payment_notes_disagree": _TAMPERING,
    "payment_already_refunded": _TAMPERING,
    "payment_stuck_authorized": Kind("finance", "Capture the payment in Razorpay's dashboard, or let it lapse"),
    "payment_disputed": Kind("finance", "Answer the dispute in Razorpay's dashboard"),
    "dispute_deadline_near": Kind("finance", "Answer the dispute in Razorpay's dashboard before its deadline"),
    "payout_failed": Kind(
        "finance", "Remove the cause. The money is still owed, and goes with a later payout", "gateway"
    ),
    "payout_returned": Kind("finance", "Check the payee's bank details. The money is owed again"),
    "payout_paid_after_failing": Kind("finance", "Check that the payee has not been paid this money twice"),
    "payout_made_twice": Kind("finance", "Recover the money from the payee"),
    "order_stalled": Kind("support", "Find out what became of the order, and report, cancel or close it", retry="work"),
    "order_flagged": Kind("support", "Review the order, and close this item with what you found"),
    "restaurant_reported_closed": Kind("support", "Check why the restaurant was shown as open"),
    "driver_compensation_manual_review": Kind("support", "Compensate the driver, or close this item with why not"),
    "account_action_required": _ACCOUNT,
    "account_rejected": _ACCOUNT,
    "account_stalled": Kind("support", "Ask Razorpay's support why the account is still pending", retry="work"),
    "bank_change_requested": Kind("finance", "Confirm the change with the payee, and approve or decline it"),
    "bank_change_refused": Kind("finance", "Ask Razorpay's support to change the bank account"),
    "gateway_outage": Kind("operations", "Check the keys and Razorpay's status. Calls resume by themselves", "gateway"),
    "gateway_call_failing": Kind("operations", "Check the error and Razorpay's status, and retry", "gateway", "work"),
    "input_parked": Kind(
        "operations",
        "Fix the fault, and resume. Drop only an unreadable input",
        "webhooks",
        "resume",
        closes_itself=True,
    ),
    "input_set_aside": _PASSED_OVER._replace(lane="gateway"),
    "webhook_unreadable": Kind("operations", "Upgrade to a release that reads it, and replay it", "webhooks", "replay"),
    "webhook_unmatched": Kind("operations", "Look it up at Razorpay. It is applied once an order holds its ids"),
    "record_unreadable": _PASSED_OVER,
    "record_unstorable": _PASSED_OVER,
    "postings_unbalanced": _PASSED_OVER,
    "event_conflict": _PASSED_OVER,
    "notification_failed": Kind("support", "If it still matters, tell the recipient another way", "notifications"),
    "reconciliation_disagrees": Kind("finance", "Do what the message says. This closes when a reconciliation agrees"),
    "reconciliation_failed": Kind("operations", "Remove the cause. This closes when a reconciliation runs to its end"),
    "balance_too_low": Kind("finance", "Check the balance in Razorpay's dashboard, and add funds"),
    "health_check_failed": Kind("operations", "Look at the lanes. This closes at the next healthy check"),
}


def kind_of(name: str) -> Kind:
    return KINDS.get(name, OTHER)
