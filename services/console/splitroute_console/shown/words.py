"""Template filters: amounts, times, and statuses in plain words."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from splitroute_common.rupees import IST, rupees
from splitroute_common.shown_times import duration, when

# A status's label and tone. Any other is spelled out and neutral.
_STATUSES = {
    "unpaid": ("Unpaid", "plain"),
    "paid_held": ("Paid, on hold", "info"),
    "partially_released": ("Partly released", "info"),
    "paid": ("Paid", "good"),
    "refund_pending": ("Refund pending", "wait"),
    "refund_failed": ("Refund failed", "bad"),
    "refunded_to_wallet": ("Refunded to wallet", "plain"),
    "manually_refunded": ("Repaid by hand", "good"),
    "success": ("Refunded", "good"),
    "created": ("Being made", "wait"),
    "on_hold": ("On hold", "info"),
    **{status: (status.capitalize(), "good") for status in ("delivered", "released", "done", "won", "active")},
    **{status: (status.capitalize(), "wait") for status in ("pending", "approved", "open", "processing")},
    **{status: (status.capitalize(), "bad") for status in ("failed", "lost", "refused", "returned", "problem")},
    **{status: (status.capitalize(), "good") for status in ("finished", "processed", "recovered", "resolved")},
    **{status: (status.capitalize(), "info") for status in ("preparing", "planned", "running", "requested")},
    **{status: (status.capitalize(), "wait") for status in ("sending", "waiting")},
    "awaiting_approval": ("Awaiting approval", "wait"),
    "awaiting_bank": ("Awaiting the bank", "wait"),
    "under_review": ("Under review", "info"),
    **{status: (status.replace("_", " ").capitalize(), "info") for status in ("confirmed", "handover", "picked_up")},
}
_COMPLAINT = re.compile(r"\b([a-z_.]+): ([a-z]+(?:_[a-z]+)+)\b")
_FIELDS = {"pan": "PAN", "gst": "GSTIN", "ifsc_code": "IFSC", "registered": "address"}
_INITIALS = re.compile(r"\b(?:gst|tds|utr)\b")


def spelled(name: object) -> str:
    return sentence(_INITIALS.sub(lambda word: word[0].upper(), str(name).replace("_", " ").replace("-", " ")))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def complaint(error: str) -> str:
    """Razorpay's `kyc.pan: needs_clarification` becomes "PAN needs clarification". Other text is left alone."""

    def reworded(match: re.Match[str]) -> str:
        field, reason = match[1].rpartition(".")[2], match[2].replace("_", " ")
        return f"{_FIELDS.get(field, field.replace('_', ' '))}{' ' if reason.startswith('needs') else ': '}{reason}"

    return _COMPLAINT.sub(reworded, error)


def status(name: str) -> tuple[str, str]:
    return _STATUSES.get(name, (spelled(name), "plain"))


def day(at: str) -> str:
    """Of a moment, or of a date."""
    moment = datetime.fromisoformat(at)
    moment = moment.astimezone(IST) if moment.tzinfo else moment
    return f"{moment.day} {moment:%b %Y}"


def clock(at: str) -> str:
    return f"{datetime.fromisoformat(at).astimezone(IST):%H:%M:%S}"


def age(at: str) -> str:
    return duration(max(0, (datetime.now(UTC) - datetime.fromisoformat(at)).total_seconds()))


def typed_rupees(paise: int | None) -> str:
    """As the value of an input."""
    return "" if paise is None else rupees(paise).replace("₹", "").removesuffix(".00")


def count(number: int) -> str:
    return typed_rupees(number * 100)


def plainly(value: object) -> str:
    """A value of the audit trail, with its amounts in rupees."""
    if isinstance(value, dict):
        named = {name: rupees(each) if name.endswith("_paise") and each else each for name, each in value.items()}
        return ", ".join(f"{name.removesuffix('_paise')}: {plainly(each)}" for name, each in named.items())
    if isinstance(value, list):
        return f"[{'; '.join(map(plainly, value))}]"
    return "none" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (
        rupees,
        typed_rupees,
        count,
        spelled,
        sentence,
        complaint,
        status,
        when,
        day,
        clock,
        duration,
        age,
        plainly,
    )
}
