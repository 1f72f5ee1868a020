"""Paying balances out to the bank: the platform's, and each linked account's."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import accumulate, islice
from operator import attrgetter

from splitroute_simulator import shapes
from splitroute_simulator.entities import Movement, Settlement, Transfer
from splitroute_simulator.protocol import Refusal
from splitroute_simulator.working_days import add_working_days, in_ist, is_working_day, start_of_day
from splitroute_simulator.world import World

CYCLE_WORKING_DAYS = 2

_moved_at = attrgetter("at")


def run_daily(world: World, _: str) -> None:
    if not world.switches.daily_settlements:
        return
    settle(world, due_only=True, reserve=world.switches.settlement_reserve_paise)
    # The timer stops once another day would change nothing, so that a caller can run the clock until it is idle.
    state = world.state
    cutoff, released_before = _cutoffs(world.now)
    waiting = (state.transfers[id_] for id_ in state.unsettled_transfer_ids)
    if (state.unsettled_movements and state.unsettled_movements[-1].at >= cutoff) or any(
        not transfer.on_hold and not _is_due(transfer, cutoff, released_before) for transfer in waiting
    ):
        world.expect_settlement()


def settle(world: World, *, due_only: bool, reserve: int) -> list[Settlement]:
    """Settle what the schedule allows today, or else everything that is not on hold."""
    cutoff, released_before = _cutoffs(world.now) if due_only else (math.inf, math.inf)
    return _settle_platform(world, cutoff, reserve) + _settle_recipients(world, cutoff, released_before)


def find(world: World, settlement_id: str) -> Settlement:
    return world.state.recipient_settlements.by_id.get(settlement_id) or world.state.settlements.find(settlement_id)


def finish(world: World, settlement_id: str) -> None:
    settlement = find(world, settlement_id)
    if world.random.random() < world.switches.settlement_failure_rate:
        fail(world, settlement)
        return
    settlement.status = "processed"
    settlement.utr = f"{int(world.now)}{world.new_id('')[:6].lower()}"
    for transfer_id in settlement.transfer_ids:
        world.state.transfers[transfer_id].settled = True
    names_recipient = world.switches.settlement_event_account == "recipient"
    account_id = settlement.recipient if settlement.recipient and names_recipient else world.merchant_id
    world.emit_payload("settlement.processed", account_id, {"settlement": {"entity": shapes.settlement(settlement)}})


def fail(world: World, settlement: Settlement) -> None:
    """The money comes back, and what it paid for waits for the next settlement. No event reports it."""
    if settlement.status == "failed":
        raise Refusal("The settlement has already failed.")
    state = world.state
    world.cancel("finish_settlement", settlement.id)
    settlement.status, settlement.utr = "failed", None
    if settlement.recipient is None:
        state.balance += settlement.amount
        state.unsettled_movements = sorted(settlement.movements + state.unsettled_movements, key=_moved_at)
    else:
        state.accounts[settlement.recipient].balance += settlement.amount
        state.unsettled_transfer_ids += settlement.transfer_ids
        for transfer_id in settlement.transfer_ids:
            transfer = state.transfers[transfer_id]
            transfer.settlement_id, transfer.settled = None, False
    settlement.movements, settlement.transfer_ids = [], []
    world.expect_settlement()


def _cutoffs(now: float) -> tuple[float, float]:
    """Money is due if it moved before the first of these moments, and any hold on it was lifted before the second."""
    day = in_ist(now)
    if not is_working_day(day):
        day = add_working_days(day, -1)
    return start_of_day(add_working_days(day, 1 - CYCLE_WORKING_DAYS)), start_of_day(day)


def _is_due(transfer: Transfer, cutoff: float, released_before: float) -> bool:
    if transfer.processed_at is None or transfer.released_at is None:
        return False
    return transfer.processed_at < cutoff and transfer.released_at < released_before


def _settle_platform(world: World, cutoff: float, reserve: int) -> list[Settlement]:
    """Take the longest run of the oldest movements whose total the balance can spare, so that the rows add up."""
    state = world.state
    movements = state.unsettled_movements
    due = islice(movements, bisect_left(movements, cutoff, key=_moved_at))
    totals = list(accumulate((movement.change for movement in due), initial=0))
    spare = state.balance - reserve
    count = next((count for count in reversed(range(len(totals))) if totals[count] <= spare), 0)
    if totals[count] <= 0:
        return []
    taken: list[Movement] = movements[:count]
    del movements[:count]
    state.balance -= totals[count]
    settlement = _start(world, totals[count], None)
    settlement.movements = taken
    return [state.settlements.add(settlement)]


def _settle_recipients(world: World, cutoff: float, released_before: float) -> list[Settlement]:
    state = world.state
    unsettled = [transfer for id_ in state.unsettled_transfer_ids if (transfer := state.transfers[id_]).with_recipient]
    due: defaultdict[str, list[Transfer]] = defaultdict(list)
    kept_back: Counter[str] = Counter()
    for transfer in unsettled:
        if _is_due(transfer, cutoff, released_before):
            due[transfer.recipient].append(transfer)
        else:
            kept_back[transfer.recipient] += transfer.amount_left

    made = []
    for account_id, paid in due.items():
        account = state.accounts[account_id]
        # Reversing a settled transfer took from the money of later ones, so these can pay out less than their sum.
        amount = min(sum(transfer.amount_left for transfer in paid), account.balance - kept_back[account_id])
        if amount <= 0 or account.activation_status != "activated":
            continue
        account.balance -= amount
        settlement = _start(world, amount, account_id)
        for transfer in sorted(paid, key=attrgetter("created_at")):
            transfer.settlement_id = settlement.id
            settlement.transfer_ids.append(transfer.id)
        made.append(state.recipient_settlements.add(settlement))
    state.unsettled_transfer_ids = [transfer.id for transfer in unsettled if transfer.settlement_id is None]
    return made


def _start(world: World, amount: int, recipient: str | None) -> Settlement:
    settlement = Settlement(
        id=world.new_id("setl_"), created_at=world.now, notes={}, amount=amount, recipient=recipient
    )
    world.schedule("finish_settlement", settlement.id, world.switches.settlement_delay_s)
    return settlement
