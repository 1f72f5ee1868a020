"""Events and audit entries in plain words. A name that is not listed is spelt out, so a new one needs no change."""

import re
from collections import defaultdict
from collections.abc import Mapping

from splitroute_common.rupees import rupees

# Besides an event's details, a sentence may name its {amount} and the {share} that it concerns.
EVENTS = {
    "order_placed": "The order was placed for {amount}",
    "order_changed": "The order was changed, and now comes to {amount}",
    "order_adopted": "The order was taken over from another system",
    "order_progressed": "The restaurant moved the order to {status}",
    "order_picked_up": "The food was picked up",
    "order_delivered": "The order was delivered",
    "order_canceled": "The order was canceled by the {by}: {reason}",
    "order_closed_undelivered": "{admin} closed the order as undelivered, at the {borne_by}'s cost: {reason}",
    "razorpay_order_created": "Checkout was opened for {amount}",
    "razorpay_order_failed": "Checkout could not be opened: {error}",
    "client_signature_verified": "The customer's app reported that it had paid",
    "payment_authorized": "The customer's bank authorized {amount}",
    "payment_captured": "The customer paid {amount}",
    "payment_failed": "A payment of {amount} failed: {error}",
    "payment_lapsed": "A payment of {amount} was never captured, and went back to the customer",
    "payment_fee_reported": "Razorpay charged {amount} for the payment",
    "payment_status_changed": "The payment's status became {payment_status}",
    "duplicate_capture": "The customer paid {amount} a second time, which goes back",
    "late_capture_on_canceled_order": "The customer paid {amount} after the order was canceled, which goes back",
    "restaurant_accepted": "The restaurant accepted the order",
    "restaurant_rejected": "The restaurant rejected the order: {reason}",
    "restaurant_unanswered_warning_sent": "The restaurant was reminded to answer",
    "deadline_extended": "The deadline was extended after an outage",
    "confirmation_waived": "The restaurant did not have to answer",
    "confirmation_backfilled": "The order was recorded as accepted",
    "driver_assigned": "Driver {driver_id} was assigned",
    "driver_reassigned": "Driver {driver_id} took over from driver {previous_driver_id}",
    "driver_compensation_manual_review": "Driver {driver_id} had taken the order, and may be due compensation",
    "restaurant_transfer_created": "A transfer of {amount} to the restaurant was created, on hold",
    "driver_transfer_created": "A transfer of {amount} to the driver was created, on hold",
    "transfer_processed": "Razorpay holds {amount} for {share}",
    "transfer_released": "{amount} was released to {share}",
    "transfer_release_waiting": "The release of {amount} is waiting: {error}",
    "transfer_reversed": "{amount} was taken back from {share}",
    "transfer_adopted": "An existing transfer of {amount} to {share} was taken over",
    "transfer_retried": "Razorpay tried the transfer of {amount} to {share} again",
    "transfer_retries_ended": "Razorpay stopped retrying the transfer of {amount}",
    "transfer_twin_found": "A second transfer of {amount} to {share} was found, and will be taken back",
    "transfer_fee_reported": "Razorpay charged {amount} for the transfer to {share}",
    "stale_webhook_event_ignored": "An out-of-date webhook was ignored",
    "payable_booked": "{amount} is owed to {share}, outside the payment",
    "books_adjusted": "An earlier posting was moved to its right account",
    "refund_requested": "A refund of {amount} became due to the customer",
    "refund_created": "Razorpay accepted the refund of {amount}",
    "refund_processed": "{amount} was refunded to the customer",
    "admin_retry_refund": "{admin} retried the refund",
    "admin_manual_refund": "{admin} recorded that {amount} was repaid by hand: {notes}",
    "wallet_debited": "{amount} was taken from the customer's wallet",
    "paid_from_wallet": "The wallet paid the whole {amount}",
    "wallet_credit_requested": "{amount} became due to the customer's {wallet} wallet",
    "wallet_credited": "{amount} was credited to the customer's {wallet} wallet",
    "wallet_refund_fallback": "{amount} was refunded to the customer's wallet instead",
    "gateway_call_recovered": "The call that had been failing is no longer failing",
    "partial_refund_requested": "{by} asked to refund {amount}: {reason}",
    "payee_compensated": "{by} granted {payee} {amount} in compensation: {reason}",
    "tip_order_created": "Checkout was opened for a tip of {amount}",
    "tip_added": "The customer added a tip of {amount}",
    "tip_captured": "Razorpay captured the tip of {amount}",
    "share_left_as_payable": "{amount} for {share} will go with a payout",
    "reversal_left_as_debt": "{amount} could not be taken back from {share}, and is now a debt",
    "debt_recovery_begun": "{amount} is being taken from the transfer, towards a debt of {payee}",
    "dispute_assigned": "{admin} assigned the dispute's cost to the {borne_by}",
    "dispute_updated": "The dispute over {amount} is now {status}",
    "dispute_won": "The dispute over {amount} was won",
    "dispute_lost": "The dispute was lost, which cost {amount}",
    "payout_begun": "{admin} began a payout of {amount}",
    "payment_disputed": "The customer disputed {amount}: {reason}",
    "dispute_deadline_near": "Less than a day was left to answer the dispute over {amount}",
    "payout_paid": "{amount} was paid out",
    "payout_failed": "The payout of {amount} failed, and is back in the balance: {error}",
    "payout_returned": "Money came back from the payout of {amount}, and is in the balance again: {error}",
    "payout_paid_after_failing": "The payout of {amount} went through after all, and left the balance again",
    "payout_fee_reported": "Razorpay reported its fee for the payout of {amount}",
    "payout_made_twice": "Razorpay made a second transfer of {amount} for one payout",
    "cash_netted": "{amount} of cash in hand was netted with what the payee is owed",
    "cash_deposited": "{by} recorded a cash deposit of {amount}, approved by {approved_by}: {reason}",
    "opening_balance_booked": "{by} booked an opening balance of {amount}, approved by {approved_by}: {reason}",
    "balance_adjusted": "{by} adjusted the balance by {amount}, approved by {approved_by}: {reason}",
    "tds_caught_up": "The year's sales passed the threshold, so {amount} of TDS on earlier orders was withheld",
    "payee_frozen": "{admin} froze the payee's money: {reason}",
    "payee_unfrozen": "{admin} unfroze the payee's money: {reason}",
    "command_waiting": "A command came early, and is waiting",
    "command_refused": "A command was refused: {reason}",
    "account_created": "A Razorpay account was opened",
    "account_active": "The account can now be paid",
    "account_pending": "The account is waiting for Razorpay",
    "bank_change_approved": "{admin} approved the change of bank",
    "bank_change_declined": "{admin} declined the change of bank",
    "bank_changed": "The bank account now ends in {bank_last4}",
}
# For a preview, where nothing has happened yet.
FORESEEN_EVENTS = {
    "order_canceled": "The order will be canceled",
    "order_closed_undelivered": "The order will be closed as undelivered",
    "refund_requested": "{amount} will be refunded to the customer",
    "wallet_credit_requested": "{amount} will be credited to the customer's {wallet} wallet",
    "driver_compensation_manual_review": "Driver {driver_id} will be put up for compensation",
    "admin_retry_refund": "The refund will be tried again",
    "admin_manual_refund": "{amount} will be booked as repaid by hand, unless Razorpay has refunded it after all",
    "payable_booked": "{amount} will be owed to {share}, outside the payment",
    "partial_refund_requested": "{amount} will be given back, borne by: {borne_by}",
    "payee_compensated": "{payee} will be owed {amount}, at the {borne_by}'s cost",
    "dispute_assigned": "If the dispute over {amount} is lost, it will be borne by: {borne_by}",
    "share_left_as_payable": "{amount} for {share} will go with a payout",
    "reversal_left_as_debt": "{amount} will be a debt of {share}",
    "restaurant_unanswered_warning_sent": "The restaurant will be reminded to answer",
}
_SHARES = {"restaurant": "the restaurant", "delivery": "the driver"}


def spelt_out(name: str) -> str:
    """`refund_failed`, `refund.failed` and `RefundFailed` are all "refund failed"."""
    return re.sub(r"[._-]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()


def title(name: str) -> str:
    return spelt_out(name).capitalize()


def of_event(name: str, amount_paise: int, details: Mapping[str, str], table: Mapping[str, str] = EVENTS) -> str:
    if template := table.get(name):
        share = _SHARES.get(details.get("transfer_type", ""), "the payee")
        return template.format_map(defaultdict(str, details, amount=rupees(amount_paise), share=share)).rstrip(": ")
    headline = f"{title(name)} ({rupees(amount_paise)})" if amount_paise else title(name)
    return with_reason(headline, details.get("message") or details.get("reason") or details.get("error", ""))


def of_foreseen(name: str, amount_paise: int, details: Mapping[str, str]) -> str:
    return of_event(name, amount_paise, details, FORESEEN_EVENTS)


def of_audit(actor: str, action: str, outcome: str | None) -> str:
    refused = f" (refused: {spelt_out(outcome.lower())})" if outcome and outcome != "done" else ""
    return f"{actor} asked for: {spelt_out(action)}{refused}"


def with_reason(sentence: str, reason: str) -> str:
    return f"{sentence}: {reason}" if reason else sentence
