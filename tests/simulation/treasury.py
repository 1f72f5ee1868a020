"""The finance team: rules, adjustments, freezes and payout runs, and the bank that takes its files."""

import itertools
import json

from simulation.clock import DAY, HOUR, MINUTE
from simulation.record import TreasuryRecord
from splitroute_common.rates import with_rates
from splitroute_schemas import finance
from splitroute_schemas.rules import Rule, RuleBook

# In millionths. The threshold is low enough for about half of the restaurants to pass it within a world.
RATES = {"commission": 185_000, "gst_on_food": 50_000, "gst_on_delivery": 180_000, "gst_on_fees": 180_000}
RATES |= {"tds": 10_000}
TDS_THRESHOLD_PAISE = 1_500_000
NO_PAN_TDS = 50_000
# One restaurant pays less commission for an hour in the middle of the day.
PROMOTED, PROMOTED_COMMISSION = "restaurants/r2", 72_500


class Treasury:
    def __init__(self, world, payees):
        self._world, self._dice, self._clock, self._platform = world, world.dice, world.clock, world.platform
        self._payees = payees
        self._numbers = itertools.count(1)
        rates = {kind: ppm for kind, ppm in RATES.items() if self._dice.random() < 0.8}
        self.record = TreasuryRecord(rates if self._dice.random() < 0.5 else {}, TDS_THRESHOLD_PAISE)
        self.record.without_pan = self._platform.without_pan
        self._promotion_ms = self._clock.now_ms + 30 * MINUTE, self._clock.now_ms + 90 * MINUTE
        self._remitted_by = self._dice.choice(("platform", "platform", "restaurant"))

    def stamp(self, policy, order):
        """Returns the policy as the API would stamp it now, and notes on the order what the rules ought to come to."""
        rates, (since_ms, until_ms) = dict(self.record.rates), self._promotion_ms
        if "commission" in rates and order.restaurant == PROMOTED and since_ms <= self._clock.now_ms < until_ms:
            rates["commission"] = PROMOTED_COMMISSION
            self._world.count("rule of one restaurant for a period")
        if "tds" in rates and order.restaurant in self._platform.without_pan:
            rates["tds"] = NO_PAN_TDS
            self._world.count("rule for no PAN")
        if "gst_on_food" in rates:
            order.platform_remits_tax = self._remitted_by == "platform"
        stamped = with_rates(policy, self._find_rules, self._platform.payees[order.restaurant], self._clock.now_ms)
        order.rates, order.tds_withheld = rates, bool(stamped.rates and not stamped.rates.tds_threshold_paise)
        return stamped

    def happenings(self):
        dice = self._dice
        yield from (self.pay_everyone(twice=dice.random() < 0.5) for _ in range(dice.choice((0, 2, 5))))
        yield from (self._adjust(dice.choice(self._payees)) for _ in range(dice.choice((0, 1, 4))))
        for trouble in (self._freeze, self._drain):
            if dice.random() < 0.2:
                yield trouble(dice.choice(self._payees))

    async def pay_everyone(self, *, twice=False):
        """With `twice`, two people each approve a run from the same preview."""
        preview = {payee: (await self.balance(payee))["available_paise"] for payee in self._payees}
        await self._clock.sleep(self._dice.choice((0, MINUTE, 20 * MINUTE)))
        for _ in range(1 + twice):
            run = {"run_id": f"run{next(self._numbers)}", "run_ms": self._clock.now_ms, "admin": "a2"}
            run["method"] = self._dice.choice(("direct_transfer", "direct_transfer", "bank_file"))
            for payee, paise in preview.items():
                if paise:
                    self._clock.spawn(self._pay(payee, paise, run))

    async def balance(self, payee):
        return json.loads((await self._platform.ask(payee, finance.DescribeBalance)).data)

    async def _pay(self, payee, paise, run):
        dice, record = self._dice, self.record
        record.approved[payee, run["run_id"]] = paise
        for _ in range(dice.choice((1, 1, 2))):  # a run that crashed starts again from its first line
            reply = await self._platform.ask(payee, finance.PayOut, amount_paise=paise, **run)
        if reply.code or run["method"] != "bank_file":
            return
        (line,) = (payout for payout in json.loads(reply.data)["payouts"] if payout["run_id"] == run["run_id"])
        about = {"run_id": run["run_id"], "amount_paise": line["amount_paise"], "admin": "a1"}
        await self._clock.sleep(dice.choice((MINUTE, HOUR, 6 * HOUR)))
        if is_paid := dice.random() < 0.8:
            record.paid_by_bank[payee] += line["amount_paise"]
            await self._platform.ask(payee, finance.ConfirmPayout, utr="UTR1", **about)
        if not is_paid or dice.random() < 0.2:
            record.paid_by_bank[payee] -= line["amount_paise"] * is_paid
            await self._platform.ask(
                payee, finance.ConfirmPayout, error="Account closed", utr="UTR1" * is_paid, **about
            )
            await self._platform.ask(payee, finance.ConfirmPayout, utr="UTR1", **about)  # an old file, loaded again

    async def _adjust(self, payee):
        kind = self._dice.choice(("opening_balance", "cash_deposit", "adjustment"))
        amount = self._dice.choice((150, 20_000) if kind == "cash_deposit" else (-30_000, -150, 12_000))
        asked = {"idempotency_key": f"a{next(self._numbers)}", "requested_ms": self._clock.now_ms, "reason": "Agreed"}
        asked |= {"kind": kind, "amount_paise": amount, "requested_by": "a1", "approved_by": "a2"}
        if (await self._platform.ask(payee, finance.AdjustBalance, **asked)).code:
            return
        if kind == "opening_balance":
            self.record.opening[payee] = amount
        else:
            self.record.adjusted[payee] += amount

    async def _freeze(self, payee):
        await self._platform.ask(payee, finance.FreezePayee, frozen=True, reason="Fraud", admin="a1")
        since_ms = self._clock.now_ms
        await self._clock.sleep(self._dice.choice((10 * MINUTE, HOUR, DAY)))
        self.record.freezes[payee] = since_ms, self._clock.now_ms
        await self._platform.ask(payee, finance.FreezePayee, frozen=False, reason="Cleared", admin="a1")

    async def _drain(self, payee):
        """The payee's account is paid out to its bank, which leaves nothing to reverse."""
        account_id = self._platform.payees[payee].razorpay_account_id
        self._world.count("fault linked account empty")
        for _ in range(10):
            self._world.gateway.do("set_balance", 0, account_id=account_id)
            await self._clock.sleep(3 * MINUTE)
        self._world.gateway.do("set_balance", 100_000_000, account_id=account_id)

    def _find_rules(self, wanted):
        if wanted.kind not in self.record.rates:
            return wanted
        if (wanted.kind, wanted.scope) == ("commission", PROMOTED):
            rule = Rule(from_ms=self._promotion_ms[0], to_ms=self._promotion_ms[1], rate_ppm=PROMOTED_COMMISSION)
        elif wanted.scope:
            return wanted
        else:
            tds = {"threshold_paise": TDS_THRESHOLD_PAISE, "no_pan_rate_ppm": NO_PAN_TDS}
            rule = Rule(from_ms=0, rate_ppm=self.record.rates[wanted.kind], remitted_by=self._remitted_by, **tds)
        return RuleBook(kind=wanted.kind, scope=wanted.scope, rules=[rule])
