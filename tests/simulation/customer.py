"""A customer's side of an order: the cart, checkout and paying, in every way that people manage to."""

import json

from simulation.clock import HOUR, MINUTE, SECOND
from splitroute_schemas import commands
from splitroute_schemas.commands import Amounts, Terms
from splitroute_schemas.policy import Slab
from splitroute_simulator import Attempt, Refusal

# Ten rupees below ₹300, and 2.5% from there.
SLABS = [Slab(from_paise=0, flat_paise=1000), Slab(from_paise=30_000, rate_ppm=25_000)]
# What the platform funds of a ₹50 coupon, and the code and rule that come to that.
COUPONS = {0: ("THEIRS", 0), 1667: ("SHARED", 333_333), 5000: ("OURS", 1_000_000)}


def fill_cart(dice):
    food = dice.randrange(8000, 90_000)
    amounts = {
        "food": food,
        "packaging": dice.choice((0, 1500)),
        "discount": dice.choice((0, 0, 5000)),
        "delivery": dice.choice((0, 50, 3000, 3000, 4500, 4500)),
        "tip": dice.choice((0, 0, 2000)),
        "additional_charge": dice.choice((0, 500)),
    }
    subtotal = food + amounts["packaging"]
    amounts["handling_fee"] = 1000 if subtotal < 30_000 else (subtotal + 20) // 40
    amounts["platform_discount"] = dice.choice(list(COUPONS)) if amounts["discount"] else 0
    amounts["tax"] = (subtotal - amounts["discount"] + amounts["platform_discount"] + 10) // 20
    amounts["driver_pay"] = dice.choice((None, None, None, 6000))
    total = total_of(amounts)
    amounts["wallet"] = dice.choice((0, 0, 0, 0, 0, 0, 500, 500, total, dice.randrange(total - 100), total - 100))
    return amounts


def total_of(amounts):
    charges = ("food", "packaging", "delivery", "tip", "handling_fee", "additional_charge", "tax")
    return sum(amounts[name] for name in charges) - amounts["discount"]


class Customer:
    def __init__(self, world, order, policy):
        self._world, self._dice, self._platform, self._order = world, world.dice, world.platform, order
        self.policy = policy
        self._consents = world.dice.random() < 0.6
        self._by_slabs = world.dice.random() < 0.3
        self._by_rules = world.dice.random() < 0.5
        self.schedule_at_ms = world.clock.now_ms + HOUR if world.dice.random() < 0.05 else 0
        self.payment_id = ""

    def terms(self, amounts):
        order = self._order
        return Terms(
            number=f"ORD-{order.id}",
            customer_id="c1",
            restaurant_id=order.restaurant.partition("/")[2],
            payment_method="cash_on_delivery" if order.is_cash else "online",
            fulfilment=order.fulfilment,
            amounts=Amounts(**amounts),
            schedule_at_ms=self.schedule_at_ms,
            wallet_refund_consent=self._consents,
        )

    async def place(self, amounts):
        """Some amounts are left out, for the engine to work out."""
        sent, fields = dict(amounts), {"policy": self.policy}
        if self._by_slabs:
            sent["handling_fee"], fields["fee_slabs"] = 0, SLABS
        if self._by_rules and amounts["discount"]:
            code, ppm = COUPONS[amounts["platform_discount"]]
            discount = commands.Discount(code=code, amount_paise=amounts["discount"], platform_ppm=ppm)
            sent["platform_discount"], fields["discounts"] = 0, [discount]
            self._world.count("rule for a coupon")
        if self._by_rules and "gst_on_food" in self._order.rates:
            sent["tax"], fields["tax_from_rates"] = 0, True
            self._world.count("rule for GST on food")
        if not (await self._platform.ask(self._order.id, commands.PlaceOrder, terms=self.terms(sent), **fields)).code:
            self._order.amounts, self._order.placed = amounts, True

    async def pay(self):
        order, dice = self._order, self._dice
        is_wallet_only = order.amounts["wallet"] == total_of(order.amounts)
        if order.amounts["wallet"] and (is_wallet_only or dice.random() < 0.4):
            reply = await self._platform.ask(
                order.id, commands.ConfirmWalletDebit, amount_paise=order.amounts["wallet"]
            )
            order.wallet_debited = not reply.code
        if order.is_cash or is_wallet_only or not (first := await self._check_out()):
            return
        await self._world.clock.sleep(dice.uniform(5 * SECOND, MINUTE))
        ways = (self._plainly, self._after_failing, self._late, self._oddly, self._after_changing_the_cart)
        await dice.choices(ways, (75, 7, 6, 6, 6))[0](first)

    async def _plainly(self, razorpay_order_id, **attempt):
        if self._dice.random() < 0.05:
            attempt["notes"] = {"internal_order_id": self._dice.choice(("o1", "o2", "nobody"))}
        paid = self._attempt(razorpay_order_id, **attempt)
        if paid and self._dice.random() < 0.3:
            ids = {"razorpay_order_id": razorpay_order_id, "razorpay_payment_id": paid}
            await self._platform.ask(self._order.id, commands.ConfirmSignature, **ids)

    async def _after_failing(self, razorpay_order_id):
        failed = self._attempt(razorpay_order_id, outcome="failed")
        await self._world.clock.sleep(self._dice.choice((0, 20 * SECOND)))
        if self._dice.random() < 0.6:
            await self._plainly(razorpay_order_id)
        if self._dice.random() < 0.6:
            late_ms = self._dice.choice((SECOND, 5 * MINUTE, 60 * HOUR))
            self._world.clock.after(late_ms, self._world.gateway.do, "authorize_late", failed)

    async def _late(self, razorpay_order_id):
        if self._dice.random() < 0.7:
            await self._world.clock.sleep(self._dice.uniform(28 * MINUTE, 32 * MINUTE))
            await self._plainly(razorpay_order_id)

    async def _oddly(self, razorpay_order_id):
        gateway = self._world.gateway
        if self._dice.random() < 0.1 and gateway.core.switches.webhook_drop_rate in (0, 1):
            self._order.meddled.add("refund")  # support refunds it before anyone has heard that it was paid
            gateway.by_hand("POST", f"/v1/payments/{self._attempt(razorpay_order_id)}/refund")
            return
        if self._dice.random() < 0.5:
            await self._plainly(razorpay_order_id, outcome="authorized")
            return
        self._attempt(razorpay_order_id, amount=total_of(self._order.amounts) + 700)
        if await self._platform.until(self._order.id, ("payment_amount_mismatch",), 20 * MINUTE):
            await self._plainly(await self._check_out())

    async def _after_changing_the_cart(self, first):
        amounts = fill_cart(self._dice) | {"wallet": 0}
        pays_first = self._dice.choice(("before", "after", "never"))
        if pays_first == "before":  # its webhook races the change
            self._attempt(first)
        await self.place(amounts)
        await self._plainly(await self._check_out())
        if pays_first == "after":
            await self._world.clock.sleep(self._dice.choice((0, MINUTE, HOUR)))
            self._attempt(first)

    async def _check_out(self):
        order = self._order
        restaurant = self._platform.standing(order.restaurant)
        order.debtors |= {order.restaurant} if restaurant.in_debt else set()
        reply = await self._platform.ask(order.id, commands.StartCheckout, restaurant=restaurant)
        if reply.code:
            return None
        razorpay_order_id = json.loads(reply.data)["razorpay_order_id"]
        if razorpay_order_id not in order.razorpay_order_ids:
            order.razorpay_order_ids.append(razorpay_order_id)
        return razorpay_order_id

    def _attempt(self, razorpay_order_id, **attempt):
        if razorpay_order_id is None:
            return None
        try:
            paid = self._world.gateway.do("pay", razorpay_order_id, attempt=Attempt(**attempt))
        except Refusal:  # already paid
            return None
        self.payment_id = paid.razorpay_payment_id
        return self.payment_id
