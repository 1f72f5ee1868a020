"""A dispute on a payment. While it is open, whatever the order still holds is frozen."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from splitroute_engine.order.additions import Dispute
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.source import Source
from splitroute_engine.order.state import Order
from splitroute_engine.turn import Refusal, Work
from splitroute_engine.work import Need
from splitroute_schemas.calls import CallResult, FetchDispute
from splitroute_schemas.facts import UNSURE, DisputeFact
from splitroute_schemas.finance import AssignDispute
from splitroute_schemas.policy import DAY_MS

FOLLOW_CUE = "fetch_dispute"

_REMINDER_BEFORE_MS = DAY_MS


def observe(turn: OrderTurn, fact: DisputeFact, source: Source) -> None:
    order = turn.state
    if order.payment(fact.payment_id) is None:
        return
    dispute = next((dispute for dispute in order.disputes if dispute.id == fact.id), None)
    if dispute is None:
        borne_by = order.policy.disputes_borne_by if fact.payment_id == order.payment_id else "platform"
        dispute = Dispute(id=fact.id, status="open", borne_by=borne_by, parts_before=len(order.parts))
        order.disputes.append(dispute)
        _learn(dispute, fact)
        message = "the customer has disputed the payment, and what the order still holds is frozen: answer Razorpay"
        turn.alert("payment_disputed", message, fact.amount_paise, fact.id, reason=fact.reason)
    elif source is Source.WEBHOOK:
        dispute.cues += 1
    elif source is Source.FRESH_RESULT and fact.status != UNSURE:
        before = replace(dispute)
        _learn(dispute, fact)
        # A win returns the money, whether or not Razorpay goes on showing it as deducted.
        dispute.status, dispute.deducted_paise = fact.status, 0 if fact.status == "won" else fact.deducted_paise
        if dispute != before:
            _announce(turn, dispute, before)


def assign(turn: OrderTurn, command: AssignDispute) -> None:
    order = turn.state
    dispute = next((dispute for dispute in order.disputes if dispute.id == command.dispute_id), None)
    if dispute is None:
        raise Refusal("DISPUTE_NOT_FOUND", "the order has no such dispute", "dispute_id")
    if command.borne_by == "driver" and not ((ride := order.share("delivery")) and ride.earned):
        raise Refusal("NOT_DELIVERED", "a driver can bear a dispute only on an order that it delivered", "borne_by")
    if dispute.payment_id != order.payment_id:
        is_tip = any(tip.payment_id == dispute.payment_id for tip in order.tips)
        if command.borne_by not in (("platform", "driver") if is_tip else ("platform",)):
            raise Refusal("NO_SHARE_IN_PAYMENT", "that bearer had no share of the disputed payment", "borne_by")
    if dispute.borne_by != command.borne_by:
        dispute.borne_by = command.borne_by
        turn.emit("dispute_assigned", dispute.amount_paise, dispute.id, borne_by=command.borne_by, admin=command.admin)


def plan(turn: OrderTurn) -> None:
    for dispute in turn.state.disputes:
        unanswered = dispute.status == "open" and dispute.respond_by_ms > dispute.reminded_of_ms
        if unanswered and turn.reached(dispute.respond_by_ms - _REMINDER_BEFORE_MS):
            dispute.reminded_of_ms = dispute.respond_by_ms
            message = "less than a day is left to answer the dispute"
            turn.alert("dispute_deadline_near", message, dispute.amount_paise, dispute.id)


def needs(order: Order) -> Iterator[Need]:
    for dispute in order.disputes:
        fetch = partial(FetchDispute, dispute_id=dispute.id)
        if dispute.cues > dispute.cues_followed:
            yield Need(FOLLOW_CUE, f"{dispute.id} {dispute.cues}", fetch)
        elif dispute.is_open:
            yield Need("watch_dispute", dispute.id, fetch, delay_ms=DAY_MS)


def concluded(turn: OrderTurn, work: Work, result: CallResult) -> None:
    """A late result's facts are not believed, so it follows no cue."""
    dispute_id, cues = work.subject.split()
    for dispute in turn.state.disputes:
        if dispute.id == dispute_id and any(
            fact.id == dispute_id and _agrees(dispute, fact) for fact in result.disputes
        ):
            dispute.cues_followed = int(cues)


def _agrees(dispute: Dispute, fact: DisputeFact) -> bool:
    return dispute.status == fact.status and (fact.status == "won" or dispute.deducted_paise == fact.deducted_paise)


def _learn(dispute: Dispute, fact: DisputeFact) -> None:
    dispute.payment_id, dispute.amount_paise = fact.payment_id, fact.amount_paise
    dispute.respond_by_ms, dispute.reason, dispute.phase = fact.respond_by_ms, fact.reason, fact.phase


def _announce(turn: OrderTurn, dispute: Dispute, before: Dispute) -> None:
    if dispute.lost_paise > before.lost_paise:
        turn.emit("dispute_lost", dispute.lost_paise, dispute.id, borne_by=dispute.borne_by)
    elif dispute.status == "won" and before.status != "won":
        turn.emit("dispute_won", dispute.amount_paise, dispute.id)
    else:
        turn.emit("dispute_updated", dispute.amount_paise, dispute.id, status=dispute.status)
