"""The simulator's core. It does no I/O and reads no clock: the same seed and calls give the same bytes."""

from collections.abc import Callable, Mapping
from typing import Self

import msgspec

from splitroute_simulator import checkout, disputes, onboarding, records, refunds, settlements, shapes, transfers
from splitroute_simulator.api.accounts import find_account
from splitroute_simulator.api.dispatch import dispatch
from splitroute_simulator.api.routes import HANDLERS, name_route
from splitroute_simulator.checkout import Attempt, Checkout
from splitroute_simulator.config import Config, Switches
from splitroute_simulator.disputes import Complaint, DisputeStep
from splitroute_simulator.entities import ActivationStatus, Movement
from splitroute_simulator.faults import Fault
from splitroute_simulator.objections import KycField
from splitroute_simulator.protocol import Json, Refusal, Request, Response
from splitroute_simulator.webhooks import Delivery
from splitroute_simulator.world import State, World

_JOBS: dict[str, Callable[[World, str], None]] = {
    "expire_payment": checkout.expire,
    "process_transfer": transfers.process,
    "retry_transfer": transfers.retry,
    "lift_hold": transfers.lift_hold,
    "finish_refund": refunds.finish,
    "finish_review": onboarding.finish_review,
    "settle_daily": settlements.run_daily,
    "finish_settlement": settlements.finish,
}


class Razorpay:
    """One merchant's Razorpay.

    A method that takes `now`, in Unix seconds, first does the work due by then. Time never goes back.
    `handle` answers bad input with a response; the other methods raise `Refusal`.
    """

    def __init__(self, config: Config, seed: int) -> None:
        opening = config.opening_balance_paise
        self._world = World(config, State(seed=str(seed), opening_balance=opening, balance=opening))

    @classmethod
    def restore(cls, config: Config, snapshot: bytes) -> Self:
        """Carry on from `snapshot()`. Webhooks that were handed out and never acknowledged are due again."""
        state = msgspec.json.decode(snapshot, type=State)
        state.outbox.requeue_unacknowledged(state.now)
        razorpay = cls.__new__(cls)
        razorpay._world = World(config, state)
        return razorpay

    def snapshot(self) -> bytes:
        return msgspec.json.encode(self._world.state)

    def handle(self, request: Request, now: float) -> Response:
        self.advance(now)
        response = dispatch(self._world, request)
        response.delay_s += self.switches.latency_s
        return response

    def pay(self, order_id: str, now: float, attempt: Attempt | None = None) -> Checkout:
        self.advance(now)
        return checkout.pay(self._world, order_id, attempt or Attempt())

    def authorize_late(self, payment_id: str, now: float) -> Json:
        self.advance(now)
        return shapes.payment(checkout.authorize_late(self._world, payment_id))

    def fail_refund(self, refund_id: str, now: float) -> Json:
        """The bank returns a refund, even one that was reported as processed."""
        self.advance(now)
        refund = self._world.state.refunds.find(refund_id)
        if refund.status == "failed" or refund.automatic:
            raise Refusal("A refund that is automatic or has already failed cannot be failed.")
        refunds.fail(self._world, refund)
        return shapes.refund(refund)

    def open_dispute(self, payment_id: str, now: float, complaint: Complaint | None = None) -> Json:
        self.advance(now)
        return shapes.dispute(disputes.start(self._world, payment_id, complaint or Complaint()))

    def move_dispute(self, dispute_id: str, status: DisputeStep, now: float) -> Json:
        self.advance(now)
        return shapes.dispute(disputes.move(self._world, dispute_id, status))

    def settle(self, now: float, *, due_only: bool = False, reserve_paise: int | None = None) -> list[Json]:
        """Settle at once all that is not on hold, or only what has waited out the cycle. The platform's comes first."""
        self.advance(now)
        reserve = self.switches.settlement_reserve_paise if reserve_paise is None else reserve_paise
        made = settlements.settle(self._world, due_only=due_only, reserve=reserve)
        self.advance(now)
        return [records.settlement_record(settlement) for settlement in made]

    def fail_settlement(self, settlement_id: str, now: float) -> Json:
        """The bank returns a settlement, even one that was reported as processed."""
        self.advance(now)
        settlement = settlements.find(self._world, settlement_id)
        settlements.fail(self._world, settlement)
        return records.settlement_record(settlement)

    def adjust(self, amount_paise: int, description: str, now: float) -> Json:
        """Razorpay credits the platform, or debits it if negative. Only the settlement report tells of it."""
        self.advance(now)
        if not amount_paise:
            raise Refusal("An adjustment cannot be zero.", field="amount")
        world = self._world
        movement = Movement("adjustment", world.new_id("adj_"), world.now, amount_paise, description=description)
        world.move(movement)
        adjustment = {"id": movement.entity_id, "amount": amount_paise, "description": description}
        world.state.adjustments.append(adjustment)
        return adjustment

    def advance(self, now: float) -> None:
        """Do the work due by `now`, each piece at its own time."""
        state = self._world.state
        while due := state.work.pop_due(max(now, state.now)):
            due_at, name = due
            state.now = max(state.now, due_at)
            job, _, entity_id = name.partition(":")
            _JOBS[job](self._world, entity_id)
        state.now = max(state.now, now)

    def next_due(self, *, webhooks: bool = True) -> float | None:
        """When `advance` or `take_webhooks` next has something to do."""
        state = self._world.state
        times = (state.work.next_due(), state.outbox.agenda.next_due() if webhooks else None)
        return min((time for time in times if time is not None), default=None)

    def take_webhooks(self, now: float, limit: int = 1000) -> list[Delivery]:
        """Hand out the deliveries that are due. The caller must `acknowledge` each one once."""
        self.advance(now)
        return self._world.state.outbox.take(self._world.now, limit)

    def acknowledge(self, delivery: Delivery, now: float, *, delivered: bool) -> None:
        """`delivered` means that the receiver answered 2xx within five seconds."""
        self.advance(now)
        outbox = self._world.state.outbox
        if delivered:
            outbox.succeed(delivery, self._world.now)
        elif not outbox.retry(delivery, self._world.now) and outbox.silent_since(delivery.created_at):
            self.switches.webhooks_enabled = False

    @property
    def switches(self) -> Switches:
        return self._world.switches

    def set_switches(self, changes: Mapping[str, object]) -> None:
        if unknown := sorted(changes.keys() - set(Switches.__struct_fields__)):
            raise Refusal(f"Unknown switches: {', '.join(unknown)}")
        try:
            self._world.state.switches = msgspec.convert({**msgspec.structs.asdict(self.switches), **changes}, Switches)
        except msgspec.ValidationError as error:
            raise Refusal(str(error)) from error
        self._world.expect_settlement()

    def add_fault(self, fault: Fault) -> None:
        method, _, path = fault.route.partition(" ")
        route = "*" if fault.route == "*" else name_route(method, path)[0]
        times = 1 if fault.times is None and fault.rate is None else fault.times
        fault = msgspec.structs.replace(fault, route=route, times=times)
        if not any(fault.applies_to(known) for known in HANDLERS):
            raise Refusal(f"No call matches route {route!r} with kind {fault.kind!r}.", field="route")
        if times != 0:
            self._world.state.faults.append(fault)

    def clear_faults(self) -> None:
        self._world.state.faults.clear()

    def set_balance(self, balance_paise: int, now: float, account_id: str | None = None) -> None:
        """Set a linked account's balance, or the platform's, whose opening balance moves by the same amount."""
        self.advance(now)
        state = self._world.state
        if account_id is None:
            state.opening_balance += balance_paise - state.balance
            state.balance = balance_paise
        else:
            find_account(self._world, account_id).balance = balance_paise
        self._world.expect_settlement()

    def set_activation(self, account_id: str, status: ActivationStatus, now: float, *, webhook: bool = True) -> Json:
        self.advance(now)
        account = find_account(self._world, account_id)
        onboarding.set_status(self._world, account, status, webhook=webhook)
        self._world.expect_settlement()
        return records.account_record(self._world, account)

    def object_to(self, email: str, field: KycField, now: float) -> None:
        """The account with this email fails its review until that field changes."""
        self.advance(now)
        onboarding.object_to(self._world, email, field)

    def records(self, now: float) -> Json:
        self.advance(now)
        return records.all_records(self._world)
