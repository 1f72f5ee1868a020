"""The life of a dispute, as the payer's bank drives it. It leaves the payment and its transfers alone."""

from typing import Annotated, Literal

import msgspec

from splitroute_simulator import shapes
from splitroute_simulator.entities import Dispute, DisputePhase, Movement, Payment
from splitroute_simulator.protocol import Refusal
from splitroute_simulator.working_days import add_working_days, in_ist
from splitroute_simulator.world import World

WORKING_DAYS_TO_RESPOND = 3

DisputeStep = Literal["under_review", "action_required", "won", "lost", "closed"]


class Complaint(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    amount: Annotated[int, msgspec.Meta(ge=1)] | None = None  # By default, all that is neither refunded nor disputed.
    phase: DisputePhase = "chargeback"
    reason_code: str = "goods_or_services_not_received_or_partially_received"


def of_payment(world: World, payment: Payment) -> list[Dispute]:
    return [world.state.disputes[id_] for id_ in world.state.dispute_ids_by_payment.get(payment.id, ())]


def start(world: World, payment_id: str, complaint: Complaint) -> Dispute:
    payment = world.state.payments.find(payment_id)
    if not payment.captured:
        raise Refusal("Only a captured payment can be disputed.")
    claimed = sum(item.amount for item in of_payment(world, payment) if item.undecided or item.status == "lost")
    undisputed = payment.amount - claimed
    # A bank need not know of our refunds, so a stated amount may cover money that has already gone back.
    amount = undisputed - payment.amount_refunded if complaint.amount is None else complaint.amount
    if amount < 1:
        raise Refusal("Nothing is left of the payment to dispute.", field="amount")
    if amount > undisputed:
        raise Refusal(f"Only {undisputed} paise of the payment are not disputed already.", field="amount")

    dispute = Dispute(
        id=world.new_id("disp_"),
        created_at=world.now,
        notes={},
        payment_id=payment.id,
        amount=amount,
        currency=payment.currency,
        phase=complaint.phase,
        reason_code=complaint.reason_code,
        respond_by=int(add_working_days(in_ist(world.now), WORKING_DAYS_TO_RESPOND).timestamp()),
    )
    world.state.disputes.add(dispute)
    world.state.dispute_ids_by_payment.setdefault(payment.id, []).append(dispute.id)
    if world.switches.dispute_deduction == "on_opening":
        _set_deducted(world, dispute, dispute.amount)
    _announce(world, "created", dispute)
    return dispute


def move(world: World, dispute_id: str, step: DisputeStep) -> Dispute:
    dispute = world.state.disputes.find(dispute_id)
    won_on_appeal = dispute.status == "lost" and step == "won"
    if not (dispute.undecided or won_on_appeal):
        raise Refusal(f"A dispute that is {dispute.status} cannot become {step}.", field="status")
    # `action_required` is an event and no status: the dispute is open again.
    dispute.status = "open" if step == "action_required" else step
    if step == "under_review":
        dispute.evidence_submitted_at = int(world.now)
    if not dispute.undecided:
        _set_deducted(world, dispute, dispute.amount if step == "lost" else 0)
    _announce(world, step, dispute)
    return dispute


def _set_deducted(world: World, dispute: Dispute, amount: int) -> None:
    """The bank takes its money whatever the balance, which can go below zero."""
    returned = dispute.amount_deducted - amount
    if not returned:
        return
    dispute.amount_deducted = amount
    description = "Disputed amount returned" if returned > 0 else "Disputed amount deducted"
    world.move(
        Movement(
            "adjustment",
            world.new_id("adj_"),
            world.now,
            returned,
            payment_id=dispute.payment_id,
            dispute_id=dispute.id,
            description=description,
        )
    )


def _announce(world: World, step: str, dispute: Dispute) -> None:
    payment = shapes.payment(world.state.payments[dispute.payment_id])
    world.emit(f"payment.dispute.{step}", payment=payment, dispute=shapes.dispute(dispute))
