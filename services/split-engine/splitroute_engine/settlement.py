"""One of the platform's settlements. Its books are a function of the latest word on it, so a repeat posts nothing."""

from collections.abc import Iterator

from splitroute_engine.accounts import BANK, GATEWAY_BALANCE, GATEWAY_FEES, Entry, add_up, lines
from splitroute_engine.turn import Subject, Turn
from splitroute_schemas.events import SETTLEMENT_PREFIX
from splitroute_schemas.settlements import BookSettlement

GATEWAY_ADJUSTMENTS = "gateway_adjustments", ""


class Settlement(Subject, kw_only=True):
    latest: BookSettlement | None = None


def decide_settlement(settlement: Settlement, told: BookSettlement, now_ms: int) -> Turn[Settlement]:
    """Changes `settlement` in place."""
    turn, before = Turn(settlement, now_ms), settlement.latest
    if before and told.read_ms < before.read_ms:
        return turn
    settlement.latest = told
    undone = [(credit, debit, paise) for debit, credit, paise in _entries(before)]
    if postings := lines(add_up([*undone, *_entries(told)])):
        was_booked = before is not None and before.is_processed
        name = (
            "settlement_undone"
            if not told.is_processed
            else "settlement_corrected"
            if was_booked
            else "settlement_booked"
        )
        settlement_id = settlement.key.removeprefix(SETTLEMENT_PREFIX)
        event = turn.emit(name, told.own_paise, settlement_id, utr=told.utr, settled_paise=str(told.amount_paise))
        event.postings = postings
    return turn


def _entries(told: BookSettlement | None) -> Iterator[Entry]:
    """The rows of one that failed come again in a later one, and their fees with them."""
    if told and told.is_processed:
        yield BANK, GATEWAY_BALANCE, told.own_paise
        yield GATEWAY_FEES, GATEWAY_BALANCE, told.refund_fees_paise
        yield GATEWAY_BALANCE, GATEWAY_ADJUSTMENTS, told.adjustments_paise
