"""One world's run: a busy day under faults, then calm, and then the audit."""

from collections import Counter
from itertools import pairwise

from simulation import auditor, balance_auditor, faults, staff
from simulation.clock import DAY, HOUR
from simulation.story import Story
from simulation.treasury import Treasury
from simulation.world import World
from splitroute_schemas.policy import OrderPolicy, PayeePolicy

ORDERS = 100

_BUSY_MS = 2 * HOUR


def run_world(seed, *, narrate=False):
    """Returns the world, and what is wrong with it by order."""
    world = World(seed, narrate=narrate)
    dice, clock = world.dice, world.clock
    faults.flip_switches(world)
    faults.begin(world, clock.now_ms + _BUSY_MS + 2 * HOUR)
    world.platform.confirms_by_callback = dice.random() < 0.5
    payee_policy = PayeePolicy(timing=world.timing, cooling_ms=int(world.gateway.core.switches.cooling_s * 1000))
    restaurants, drivers = ["restaurants/r1", "restaurants/r2"], ["drivers/d1", "drivers/d2"]
    world.platform.without_pan.update(key for key in restaurants if dice.random() < 0.15)
    _finish(world, [staff.onboard(world, key, payee_policy) for key in (restaurants[0], *drivers)])
    _finish(world, [staff.adopt(world, restaurants[1], restaurants[0], payee_policy)])

    policy = OrderPolicy(
        timing=world.timing,
        restaurant_transfer_source=dice.choice(("order", "payment")),
        platform_remits_tax=dice.random() < 0.9,
        capture_authorized=dice.random() < 0.8,
        wallet_fallback=dice.random() < 0.8,
        wallet_fallback_descriptions=dice.choice(([], [faults.FINAL_REFUSAL])),
        recovers_debts=dice.random() < 0.7,
        disputes_borne_by=dice.choice(("platform", "platform", "restaurant", "pro_rata")),
    )
    treasury = Treasury(world, [*restaurants, *drivers])
    stories = [Story(world, f"o{number}", policy, restaurants, drivers, treasury) for number in range(1, ORDERS + 1)]
    happenings = [*(story.play() for story in stories), *treasury.happenings()]
    happenings += [
        staff.trouble_payee(world, key, payee_policy) for key in (restaurants[0], *drivers) if dice.random() < 0.15
    ]
    happenings += [staff.switch_the_gate(world)] if dice.random() < 0.15 else []
    for happening in happenings:
        clock.after(dice.uniform(0, _BUSY_MS), clock.spawn, happening)
    clock.after(dice.uniform(0, _BUSY_MS), lambda: dice.random() < 0.3 and staff.bounce_a_refund(world))
    clock.run_until(clock.now_ms + _BUSY_MS + HOUR)

    faults.end(world)
    clock.after(5 * DAY, clock.spawn, treasury.pay_everyone(twice=True))
    clock.run_until(clock.now_ms + 6 * DAY)
    world.payees_rest_from_ms = clock.now_ms
    clock.run_until(clock.now_ms + 12 * DAY)
    _attend_to_failed_refunds(world, stories)
    clock.run_until(clock.now_ms + 4 * DAY)
    problems = _audit(world, stories, treasury)
    if dice.random() < 0.05:
        problems |= _check_deletions(world, stories)
    return world, problems


def _finish(world, coroutines):
    tasks = [world.clock.spawn(coroutine) for coroutine in coroutines]
    world.clock.run_until(world.clock.now_ms + 2 * DAY, lambda: all(task.done for task in tasks))
    if not all(task.done for task in tasks):
        raise AssertionError("something that should have ended is still waiting after two days")
    return [task.result for task in tasks]


def _attend_to_failed_refunds(world, stories):
    """Some are left alone, and must then be waiting on their alert."""
    tasks = []
    for order in (story.order for story in stories):
        if any(event.name in staff.REFUND_FAILURES for event in world.ledger.events[order.id]):
            order.refund_left_failed = world.dice.random() < 0.2
            tasks += [] if order.refund_left_failed else [staff.attend_to_refunds(world, order)]
    _finish(world, tasks)


def _audit(world, stories, treasury):
    records = world.gateway.do("records")
    gateway, credits = auditor.Gateway(records), list(world.platform.credits.values())
    accounts = {key: account.razorpay_account_id for key, account in world.platform.payees.items()}
    problems = {}
    for story in stories:
        story.settle_kafka_results()
        story.order.suffered = world.suffered[story.order.id] | world.suffered["every order"]
        events = world.ledger.events[story.order.id]
        if found := auditor.audit(story.order, gateway, credits, events, accounts, treasury.record.freezes):
            problems[story.order.id] = found
    orders = [story.order for story in stories]
    for balance in _finish(world, [treasury.balance(payee) for payee in accounts]):
        if found := balance_auditor.audit(balance, treasury.record, orders, gateway, world.ledger.journal):
            problems[balance["payee"]] = found
    for event in world.ledger.conflicts:
        problems.setdefault(event.key, []).append(f"event {event.sequence} was repeated with other content")
    if len(records["accounts"]) != len(set(accounts.values())):
        problems["payees"] = ["a payee has two accounts at the gateway"]
    for key, account in world.platform.payees.items():
        if account.status != "active" or account.bank_change:
            problems[key] = [f"the account ended as {account.status} {account.bank_change}"]
    for events in world.ledger.events.values():
        world.counts.update(f"event {event.name}" for event in events)
        statuses = ["unpaid", *(e.details["payment_status"] for e in events if "payment_status" in e.details)]
        world.counts.update(f"status {a} -> {b}" for a, b in pairwise(statuses))
    return problems


def _check_deletions(world, stories):
    """An order is forgotten after 200 days, unless money is still moving on it or it was disputed."""
    world.clock.run_until(world.clock.now_ms + 201 * DAY)
    problems = {}
    for order in (story.order for story in stories if story.order.placed):
        balances = Counter()
        for event in world.ledger.events[order.id]:
            for line in event.postings:
                balances[line.account, line.party] += line.amount_paise
        open_accounts = ("transfers_held", "customer_funds", "refunds_in_transit")
        is_open = any(paise and account in open_accounts for (account, _), paise in balances.items())
        is_open |= any(paise and party.startswith("acc_") for (_, party), paise in balances.items())  # no payee's debt
        names = {event.name for event in world.ledger.events[order.id]}
        is_kept = bool(world.engine.states[order.id])
        if is_kept != (is_open or "payment_disputed" in names) and not (is_kept and "order_stalled" in names):
            problems[order.id] = ["kept although it is settled" if is_kept else "deleted although it is not settled"]
        world.count("order kept" if is_kept else "order deleted")
    return problems
