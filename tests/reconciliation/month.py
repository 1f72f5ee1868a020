"""Days of orders, with people in Razorpay's dashboard, customers' banks, and another system on the same account."""

import itertools
from contextlib import suppress

from simulation import faults, staff
from simulation.clock import DAY, HOUR
from simulation.story import Story
from simulation.treasury import Treasury
from splitroute_schemas.policy import OrderPolicy, PayeePolicy
from splitroute_simulator import Refusal

RESTAURANTS, DRIVERS = ["restaurants/r1", "restaurants/r2"], ["drivers/d1", "drivers/d2"]


class Month:
    def __init__(self, world):
        self.world, self.gateway, self.dice, self.clock = world, world.gateway, world.dice, world.clock
        self._numbers = itertools.count(1)
        policy = PayeePolicy(timing=world.timing, cooling_ms=0)
        self.finish(*(staff.onboard(world, key, policy) for key in (*RESTAURANTS, *DRIVERS, "restaurants/other")))
        self.treasury = Treasury(world, [*RESTAURANTS, *DRIVERS])
        self._policy = OrderPolicy(timing=world.timing, refund_speed="optimum")
        self.switch(daily_settlements=True, instant_refund_fee_paise=500)

    def switch(self, **switches):
        self.gateway.core.set_switches(switches)
        self.gateway.touched()

    def finish(self, *coroutines):
        tasks = [self.clock.spawn(coroutine) for coroutine in coroutines]
        self.clock.run_until(self.clock.now_ms + 2 * DAY, lambda: all(task.done for task in tasks))
        assert all(task.done for task in tasks)
        return [task.result for task in tasks]

    def account_of(self, payee):
        return self.world.platform.payees[payee].razorpay_account_id

    def place(self, orders, within_ms):
        for _ in range(orders):
            story = Story(self.world, f"o{next(self._numbers)}", self._policy, RESTAURANTS, DRIVERS, self.treasury)
            self.clock.after(self.dice.uniform(0, within_ms), self.clock.spawn, story.play())

    def begin_a_bad_day(self, orders):
        """Orders go on until the day's last minute, so that each reconciliation meets some halfway."""
        dice = self.dice
        faults.end(self.world)
        faults.flip_switches(self.world)
        self.switch(
            cooling_s=0,
            webhook_drop_rate=dice.choice((0.3, 0.3, 1)),
            list_order=dice.choice(("newest_first", "oldest_first")),
            list_bounds=dice.choice(("inclusive", "exclusive", "from_only", "to_only")),
            reversal_row_type=dice.choice(("reversal", "transfer", "adjustment")),
            settlement_delay_s=dice.choice((0, 600)),
        )
        faults.begin(self.world, self.clock.now_ms + HOUR)
        self.place(orders - 2, 2 * HOUR)
        self.clock.after(DAY - HOUR / 6, self.place, 2, HOUR / 6)
        self.clock.after(dice.uniform(0, DAY), self.sell_elsewhere)
        for act in dice.sample((self._refund, self._reverse, self._release, self._dispute, self._bounce), 3):
            self.clock.after(dice.uniform(HOUR, 2 * HOUR), self._try, act)
        self.clock.after(dice.uniform(0, DAY), self._try, self._decide_a_dispute)
        if dice.random() < 0.2:
            self.clock.after(3 * HOUR, self.clock.spawn, self.treasury.pay_everyone())

    def calm_down(self):
        faults.end(self.world)
        self.switch(**{name: values[0] for name, values in faults.SWITCHES.items()}, settlement_delay_s=0)

    def cover_a_net_debit(self):
        """A large payout run would otherwise stop settlements for so long that payments are rightly found overdue."""
        records = self.gateway.do("records")
        if records["balance"] < records["opening_balance"]:
            self.sell_elsewhere(5_000_000)

    def sell_elsewhere(self, amount=300_000):
        """Another system's order, with a transfer, a reversal and an instant refund."""
        transfer = {"account": self.account_of("restaurants/other"), "amount": 20_000, "currency": "INR"}
        order = self.gateway.by_hand(
            "POST", "/v1/orders", {"amount": amount, "currency": "INR", "transfers": [transfer]}
        )
        if order:
            payment_id = self.gateway.do("pay", order["id"]).razorpay_payment_id
            reverse = "POST", f"/v1/transfers/{order['transfers'][0]['id']}/reversals", {"amount": 700}
            refund = "POST", f"/v1/payments/{payment_id}/refund", {"amount": 900, "speed": "optimum"}
            for call in (reverse, refund):
                self.clock.after(HOUR, self.gateway.by_hand, *call)

    def ours(self, kind, **fields):
        """Razorpay's records of that kind whose ids our events have named, oldest first."""
        named = {event.reference for _, event in self.world.ledger.journal}
        return [
            each for each in self.gateway.do("records")[kind] if each["id"] in named and fields.items() <= each.items()
        ]

    def _try(self, act):
        with suppress(Refusal, IndexError):
            act()

    def _refund(self):
        payment = self.dice.choice(self.ours("payments", status="captured"))
        self.gateway.by_hand("POST", f"/v1/payments/{payment['id']}/refund", {"amount": 590, "speed": "optimum"})

    def _reverse(self):
        transfer = self.dice.choice(self.ours("transfers", status="processed"))
        self.gateway.by_hand("POST", f"/v1/transfers/{transfer['id']}/reversals", {"amount": 100})

    def _release(self):
        transfer = self.dice.choice(self.ours("transfers", status="processed", on_hold=True))
        self.gateway.by_hand("PATCH", f"/v1/transfers/{transfer['id']}", {"on_hold": False})

    def _dispute(self):
        self.gateway.do("open_dispute", self.dice.choice(self.ours("payments", status="captured"))["id"])

    def _decide_a_dispute(self):
        disputes = [each for each in self.gateway.do("records")["disputes"] if each["status"] in ("open", "lost")]
        self.gateway.do("move_dispute", self.dice.choice(disputes)["id"], self.dice.choice(("lost", "lost", "won")))

    def _bounce(self):
        self.gateway.do("fail_refund", self.dice.choice(self.ours("refunds", status="processed"))["id"])


async def live_through(books, month, days, orders_a_day, every_days):
    """Reconciles every few days, and then until all is calm and settled. Returns every run's findings."""
    found = []
    for day in range(1, days + 1):
        month.cover_a_net_debit()
        month.begin_a_bad_day(orders_a_day)
        await books.wait(DAY / 1000)
        found += [] if day % every_days else await books.reconcile()
    month.calm_down()
    await books.wait(4 * DAY / 1000)
    found += await books.reconcile()
    month.sell_elsewhere(5_000_000)  # a net debit is never settled
    await books.wait(2 * HOUR / 1000)
    month.gateway.do("settle")
    await books.wait(HOUR / 1000)
    return found + await books.reconcile()
