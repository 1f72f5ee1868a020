"""A payee's standing, as published."""

from splitroute_engine.order.split import GATEWAY_MINIMUM_PAISE
from splitroute_engine.payee.state import Payee
from splitroute_schemas.events import AccountStatus, PayeeAccount

_KYC_STATUS = {"": "", "activated": "activated", "suspended": "rejected"}


def has_our_bank(payee: Payee) -> bool:
    if payee.was_active or payee.details.adopt_account_id:
        return True
    return payee.sent_bank_ref != "" and payee.sent_bank_ref == payee.details.bank_ref


def correction_is_due(payee: Payee) -> bool:
    """Razorpay takes corrections only between reviews. An adopted account's details were never ours to send."""
    details = payee.details
    return (
        payee.stakeholder_id != ""
        and payee.sent_profile_ref != details.profile_ref
        and payee.activation_status in ("", "requested", "needs_clarification")
        and details.approved
        and not (details.problem or details.adopt_account_id or payee.suspended)
    )


def status_of(payee: Payee, now_ms: int) -> tuple[AccountStatus, str]:
    """The status, and what stands in the way of `active`."""
    if payee.suspended or payee.activation_status == "suspended":
        return "rejected", "Razorpay has suspended the account"
    if payee.activation_status == "activated" and has_our_bank(payee):
        cooling = "Razorpay's cooling period for a new account has not ended"
        return ("active", "") if now_ms >= payee.usable_from_ms else ("pending", cooling)
    if payee.refusal:
        return "rejected", payee.refusal
    is_queried = payee.activation_status == "needs_clarification"
    if payee.details.problem and (is_queried or not payee.was_active):
        return "action_required", payee.details.problem
    # Before the bank details are sent, "needs clarification" is only Razorpay asking for them.
    if is_queried and has_our_bank(payee) and not correction_is_due(payee):
        return "action_required", "; ".join(payee.requirements)[:255] or "Razorpay needs clarification"
    return ("pending", payee.last_error) if payee.details.approved or payee.account_id else ("unlinked", "")


def standing(payee: Payee, now_ms: int) -> PayeeAccount:
    details, (status, obstacle) = payee.details, status_of(payee, now_ms)
    group, _, payee_id = payee.key.partition("/")
    bank_failed = status == "action_required" and any(r.startswith("settlements.") for r in payee.requirements)
    bank_active = payee.activation_status == "activated" and has_our_bank(payee)
    return PayeeAccount(
        kind="restaurant" if group == "restaurants" else "driver",
        id=payee_id,
        version=payee.published.version if payee.published else 0,
        name=details.name,
        vendor_id=details.vendor_id,
        approved=details.approved,
        open=details.open,
        status=status,
        kyc_status="rejected" if payee.suspended else _KYC_STATUS.get(payee.activation_status, "under_review"),
        banking_status="active" if bank_active else "failed" if bank_failed else "pending",
        razorpay_account_id=payee.account_id,
        business_type=details.business_type,
        bank_last4=details.bank_last4,
        bank_change=_bank_change(payee, now_ms),
        last_error=obstacle,
        profile_ref=details.profile_ref,
        frozen=payee.frozen,
        in_debt=payee.debt_paise >= GATEWAY_MINIMUM_PAISE,
        has_pan=details.has_pan,
        past_tds_threshold_in=payee.past_tds_threshold_in,
        bank_ref=details.bank_ref,
        adopt_account_id=details.adopt_account_id,
        adopt_product_id=details.adopt_product_id,
        updated_ms=payee.published.updated_ms if payee.published else 0,
    )


def _bank_change(payee: Payee, now_ms: int) -> str:
    if payee.bank_change is not None:
        return "approved" if payee.bank_change.approved_ms else "requested"
    return "approved" if now_ms < payee.releases_wait_until_ms else ""
