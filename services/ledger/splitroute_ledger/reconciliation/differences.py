"""How the two sides of one entity differ, and whether the engine would follow if it were told."""

from collections.abc import Iterator
from typing import NamedTuple

from splitroute_common.rupees import rupees
from splitroute_ledger.reconciliation.sides import Side

NOTHING = "nothing"


class Difference(NamedTuple):
    """`is_news` means that Razorpay is further on, so that a webhook would have put it right."""

    aspect: str
    ours: str
    theirs: str
    is_news: bool = False


def differences(ours: Side | None, theirs: Side | None) -> Iterator[Difference]:
    if ours and theirs:
        yield from _between(ours, theirs)
    elif ours:
        yield Difference("missing_at_gateway", _described(ours), NOTHING)
    elif theirs and moves_money(theirs):
        yield Difference("missing_from_books", NOTHING, _described(theirs), is_news=True)


def moves_money(side: Side) -> bool:
    return side.type in ("refund", "dispute") or side.status in ("captured", "processed")


def _between(ours: Side, theirs: Side) -> Iterator[Difference]:
    if ours.amount_paise != theirs.amount_paise:
        is_news = ours.type == "dispute"
        yield Difference("amount", rupees(ours.amount_paise), rupees(theirs.amount_paise), is_news)
    if ours.party != theirs.party:
        yield Difference("payment" if ours.type in ("refund", "dispute") else "recipient", ours.party, theirs.party)
    if ours.status != theirs.status:  # the rest follows from it
        yield Difference("status", ours.status, theirs.status, _can_become(ours, theirs.status))
        return
    booked_paise = ours.fee_paise or 0
    if theirs.fee_paise not in (None, booked_paise):
        is_news = not booked_paise if ours.type == "payment" else (theirs.fee_paise or 0) > booked_paise
        yield Difference("fee", rupees(booked_paise), rupees(theirs.fee_paise or 0), is_news)
    if ours.returned_paise != theirs.returned_paise:
        amounts = rupees(ours.returned_paise), rupees(theirs.returned_paise)
        if ours.type == "dispute":
            yield Difference("deduction", *amounts, is_news=True)
        else:
            yield Difference("reversal", *amounts, is_news=theirs.returned_paise > ours.returned_paise)
    is_all_reversed = ours.amount_paise in (ours.returned_paise, theirs.returned_paise)
    if ours.on_hold != theirs.on_hold and not is_all_reversed:
        yield Difference("hold", _hold(ours), _hold(theirs), is_news=ours.on_hold)


def _can_become(ours: Side, status: str) -> bool:
    if ours.type == "dispute":
        return True
    if ours.type == "refund":
        return status != "pending"
    return ours.status == "pending" or status == "processed"


def _described(side: Side) -> str:
    return f"{rupees(side.amount_paise)}, {side.status}"


def _hold(side: Side) -> str:
    return "on hold" if side.on_hold else "released"
