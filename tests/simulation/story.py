"""One order from start to finish: restaurant, drivers and admins, each acting at whatever moment the dice choose."""

from simulation.afterthoughts import Afterthoughts
from simulation.clock import DAY, HOUR, MINUTE, SECOND
from simulation.customer import Customer, fill_cart, total_of
from simulation.record import OrderRecord
from splitroute_schemas import commands

_DECIDED = ("payment_captured", "paid_from_wallet", "order_canceled")


class Story:
    def __init__(self, world, order_id, policy, restaurants, drivers, treasury):
        dice = world.dice
        self.order = OrderRecord(
            id=order_id,
            restaurant=dice.choice(restaurants),
            amounts=fill_cart(dice),
            fulfilment=dice.choices(("delivery", "takeaway", "own_riders"), (90, 5, 5))[0],
            is_cash=dice.random() < 0.07,
            platform_remits_tax=policy.platform_remits_tax,
            disputes_borne_by=policy.disputes_borne_by,
        )
        self._world, self._dice, self._platform, self._drivers = world, dice, world.platform, drivers
        self._customer = Customer(world, self.order, policy)
        self._treasury = treasury
        self._kafka_results = {}
        self._assigning = False

    async def play(self):
        order, dice, clock = self.order, self._dice, self._world.clock
        if not order.is_cash and dice.random() < 0.04:
            await self._move_in()
        else:
            self._customer.policy = self._treasury.stamp(self._customer.policy, order)
            await self._customer.place(order.amounts)
            if dice.random() < 0.15:
                clock.spawn(self._assign())
            clock.spawn(self._customer.pay())
        if not order.placed:
            return
        if dice.random() < 0.08:
            clock.spawn(self._cancel(dice.uniform(0, 3 * MINUTE)))
        if dice.random() < 0.07 and not order.adopted:
            await self._report_over_kafka()
            return
        if not order.is_cash:
            await self._platform.until(order.id, _DECIDED, 4 * DAY)
        # Of what is done by hand while webhooks are being lost, only a reconciliation could tell.
        if dice.random() < 0.05 and not self._world.gateway.core.switches.webhook_drop_rate:
            clock.spawn(self._meddle())
        Afterthoughts(self._world, order).begin(self._customer.payment_id)
        await self._answer_and_deliver()

    def settle_kafka_results(self):
        for name, results in self._kafka_results.items():
            if "" in results:
                self.order.succeeded.add(name)
            elif not results or results[-1] == "waiting":
                self.order.succeeded.add("a Kafka command without an ending")

    async def _answer_and_deliver(self):
        dice, clock = self._dice, self._world.clock
        answer = dice.choices(("accept", "reject", "at the last moment", "never"), (83, 7, 5, 5))[0]
        if answer == "at the last moment":
            await clock.sleep(5 * MINUTE + dice.uniform(-300, 300))
        elif answer != "never":
            await self._pause()
        if answer == "reject":
            await self._send(commands.Reject, reason="Out of stock")
        elif answer != "never":
            await self._send(commands.Accept, status=dice.choice(("confirmed", "processing")))
            if dice.random() < 0.05:
                await self._send(commands.Accept, status="handover")
        else:
            await clock.sleep(dice.choice((MINUTE, 10 * MINUTE)))
        if self._platform.view(self.order.id)["order_status"] == "canceled" and dice.random() < 0.8:
            return
        await self._assign()
        while dice.random() < 0.1:
            await self._pause()
            await self._assign()
        await self._pause()
        await self._take_it_there()

    async def _take_it_there(self):
        order, dice, gate = self.order, self._dice, lambda: self._platform.gate
        if dice.random() < 0.01:
            return
        if dice.random() < 0.02 and order.driver:
            restaurant, driver_id = self._platform.standing(order.restaurant), order.driver.partition("/")[2]
            await self._send(commands.ReportRestaurantClosed, driver_id=driver_id, reason="Shut", restaurant=restaurant)
        if dice.random() < 0.05:
            self._world.clock.spawn(self._cancel(dice.uniform(0, 60)))
            await self._world.clock.sleep(30)
        if dice.random() < 0.93:
            await self._send(commands.PickUp, gate=gate())
            await self._pause()
        if dice.random() < 0.03:
            await self._assign()
        if dice.random() < 0.03:
            closing = {"refund_customer": dice.random() < 0.7, "pay_driver": dice.random() < 0.5}
            closing["borne_by"] = dice.choice(("platform", "restaurant", "driver"))
            if await self._send(commands.CloseUndelivered, admin="a1", reason="Lost", **closing):
                order.closing = closing
        await self._send(commands.Deliver, gate=gate())
        if not gate().enabled and dice.random() < 0.5:
            await self._send(commands.BackfillConfirmation, gate=gate())

    async def _report_over_kafka(self):
        """In any order, and without waiting for the payment."""
        steps = [commands.Accept, commands.AssignDriver, commands.PickUp, commands.Deliver]
        self._dice.shuffle(steps)
        for step in steps:
            await self._pause()
            if step is commands.AssignDriver:
                await self._assign()
                continue
            self.order.reported_ms.setdefault(step.__name__, self._world.clock.now_ms)
            fields = {} if step is commands.Accept else {"gate": self._platform.gate}
            self._kafka_results[step.__name__] = self._platform.post(self.order.id, step, **fields)

    async def _assign(self):
        while self._assigning:  # dispatch makes up its mind before it changes it
            await self._world.clock.sleep(SECOND)
        self._assigning, driver = True, self._dice.choice(self._drivers)
        standing = self._platform.standing(driver)
        self.order.debtors |= {driver} if standing.in_debt else set()
        if await self._send(commands.AssignDriver, driver=standing):
            self.order.driver = driver
        self._assigning = False

    async def _cancel(self, delay_ms):
        await self._world.clock.sleep(delay_ms)
        by = self._dice.choice(("customer", "restaurant", "admin", "driver"))
        charge = self._dice.choice((0, 0, 0, 50, 3000, total_of(self.order.amounts)))
        if await self._send(commands.Cancel, by=by, reason="Changed their mind", charge_paise=charge):
            self.order.charge_paise = charge

    async def _send(self, command_type, **fields):
        name = command_type.__name__
        self.order.reported_ms.setdefault(name, self._world.clock.now_ms)
        reply = await self._platform.ask(self.order.id, command_type, **fields)
        if not reply.code:
            self.order.succeeded.add(name)
        return not reply.code

    async def _pause(self):
        await self._world.clock.sleep(self._dice.choice((0, 80, 2 * SECOND, 40 * SECOND, 2 * MINUTE)))

    async def _meddle(self):
        """Somebody uses Razorpay's dashboard."""
        gateway, payment_id = self._world.gateway, self._customer.payment_id
        await self._pause()
        known = [t["razorpay_transfer_id"] for t in self._platform.view(self.order.id)["transfers"]]
        found = [gateway.by_hand("GET", f"/v1/transfers/{transfer_id}") for transfer_id in known if transfer_id]
        held = [t["id"] for t in found if t and t["status"] == "processed" and t["on_hold"]]
        act = self._dice.choice(("refund", "refund some", "release", "reverse", "transfer"))
        if not payment_id or (act in ("release", "reverse") and not held):
            return
        self.order.meddled.add(act)
        if act.startswith("refund"):
            gateway.by_hand("POST", f"/v1/payments/{payment_id}/refund", {"amount": 100} if "some" in act else None)
        elif act == "release":
            gateway.by_hand("PATCH", f"/v1/transfers/{held[0]}", {"on_hold": False})
        elif act == "reverse":
            gateway.by_hand("POST", f"/v1/transfers/{held[0]}/reversals", {"amount": 100})
        else:
            account = self._platform.standing(self.order.restaurant).account_id
            transfer = {"account": account, "amount": 100, "currency": "INR"}
            gateway.by_hand("POST", f"/v1/payments/{payment_id}/transfers", {"transfers": [transfer]})

    async def _move_in(self):
        """The platform's previous system began this order, and hands it over partway."""
        order, dice, gateway = self.order, self._dice, self._world.gateway
        order.amounts = amounts = order.amounts | {"wallet": 0, "platform_discount": 0, "driver_pay": None}
        restaurant = self._platform.standing(order.restaurant)
        share = amounts["food"] + amounts["packaging"] - amounts["discount"]
        transfer = {"account": restaurant.account_id, "amount": share, "currency": "INR", "on_hold": True}
        body = {"amount": total_of(amounts), "currency": "INR", "transfers": [transfer]}
        order.inherited_transfer_paise = share
        if not (made := gateway.by_hand("POST", "/v1/orders", body)):
            return
        self._customer.payment_id = gateway.do("pay", made["id"]).razorpay_payment_id
        await self._world.clock.sleep(dice.choice((0, 10 * SECOND, HOUR)))
        stated = amounts | {"tip": amounts["tip"] + dice.choice((0, 0, 0, 0, 0, 1))}
        fields = {"terms": self._customer.terms(stated), "policy": self._customer.policy, "restaurant": restaurant}
        status = dice.choice(("pending", "processing"))
        if await self._send(commands.AdoptOrder, razorpay_order_id=made["id"], status=status, **fields):
            order.amounts, order.placed, order.adopted, order.razorpay_order_ids = stated, True, True, [made["id"]]
