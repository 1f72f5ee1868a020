"""What a bank said of one line of a file, in its own words."""

import re
from typing import NamedTuple

from splitroute_api.bodies import fields, spelling
from splitroute_api.bodies.decoding import Body
from splitroute_api.refusal import invalid
from splitroute_common.typed_rupees import paise_of

_PAID = ("paid", "success", "successful", "processed", "completed", "executed", "credited", "settled")
_FAILED = ("failed", "failure", "rejected", "returned", "reversed", "cancelled", "canceled", "declined", "unsuccessful")
_PENDING = ("pending", "processing", "in process", "in progress", "initiated", "queued", "scheduled", "on hold")
_UTR = re.compile(r"(?=.*[1-9])[A-Z0-9/]{6,35}")
_SPOILT_NUMBER = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
# A bank's reason often quotes the account, and this one goes on to a topic.
_LONG_NUMBER = re.compile(r"\d(?:[ -]?\d){4,}(?=(?:[ -]?\d){4})")


class AnswerRow(Body, kw_only=True):
    """A row's cells, as they were typed. `amount` is in rupees, and `row` is where to find it in the file."""

    row: int | None = None
    reference: str = ""
    status: str = ""
    utr: str = ""
    reason: str = ""
    amount: str = ""


class BankAnswer(NamedTuple):
    """With neither a `utr` nor an `error`, the bank has not decided."""

    utr: str = ""
    error: str = ""
    amount_paise: int | None = None


def answer_of(row: AnswerRow) -> BankAnswer:
    """A line counts as failed only if the bank says so in as many words, since its money will be paid again."""
    status = " ".join(re.findall(r"\w+", row.status.lower().replace("_", " ")))
    try:
        paise = abs(paise_of(row.amount)) if row.amount.strip() else None
    except ValueError as complaint:
        raise invalid("amount", str(complaint)) from None
    if status in _FAILED:
        # Only its UTR shows that a payment came back, and not that a second attempt at it was turned away.
        utr = spelling.code(row.utr).removesuffix(".0")
        return BankAnswer(utr if _UTR.fullmatch(utr) else "", error_of(row.reason.strip() or status, "reason"), paise)
    if status in _PENDING:
        return BankAnswer()
    if status and status not in _PAID:
        raise invalid("status", "is not a word that we know: change it to paid, failed or pending")
    if not row.utr.strip():
        raise invalid("utr", "is needed for a line that was paid" if status else "or status is needed")
    if not status and row.reason.strip():
        raise invalid("status", "is needed beside a reason, since a returned payment has a UTR too")
    return BankAnswer(utr=utr_of(row.utr), amount_paise=paise)


def utr_of(typed: str) -> str:
    if _SPOILT_NUMBER.fullmatch(typed.strip()):
        raise invalid("utr", "has lost digits to a spreadsheet: use the bank's own file, without saving it again")
    if not _UTR.fullmatch(utr := spelling.code(typed).removesuffix(".0")):
        raise invalid("utr", "must be 6 to 35 letters and digits")
    return utr


def error_of(typed: str, field: str) -> str:
    return fields.reason(_LONG_NUMBER.sub("…", typed)[: fields.REASON_CHARACTERS_MAX], field)
