"""What befalls an order beside its ordinary course: partial refunds, compensation, a late tip, a dispute."""

import json

from simulation.clock import DAY, HOUR, MINUTE, SECOND
from simulation.customer import total_of
from splitroute_schemas import finance
from splitroute_simulator import Complaint, Refusal

_BEARERS = ("platform", "restaurant", "driver", "pro_rata", "pro_rata")


class Afterthoughts:
    def __init__(self, world, order):
        self._world, self._dice, self._clock, self._order = world, world.dice, world.clock, order

    def begin(self, payment_id):
        dice, spawn = self._dice, self._clock.spawn
        if dice.random() < 0.1:
            spawn(self._refund_parts())
        if dice.random() < 0.03:
            spawn(self._compensate())
        if dice.random() < 0.03:
            spawn(self._tip())
        # A dispute whose webhook is lost comes to light only in a reconciliation.
        if dice.random() < 0.03 and payment_id and not self._world.gateway.core.switches.webhook_drop_rate:
            spawn(self._dispute(payment_id))

    async def _refund_parts(self):
        dice, order, total = self._dice, self._order, total_of(self._order.amounts)
        limit = dice.choice((None, None, None, 6000))
        for number in range(dice.choice((1, 1, 2, 4))):
            await self._some_time()
            left = total - sum(part["amount"] for part in order.parts)
            amount = dice.choice((60, 100, 1999, 5000, dice.randrange(1, total), left, left + 1, max(1, left - 50)))
            asked = {"idempotency_key": f"k{number}", "borne_by": dice.choice(_BEARERS), "reason": "Cold", "by": "a1"}
            if amount and (
                view := await self._ask(finance.RefundPart, amount_paise=amount, limit_paise=limit, **asked)
            ):
                online = view["partial_refunds"][-1]["online_paise"]
                order.parts.append({"amount": amount, "online": online, "borne_by": asked["borne_by"], "limit": limit})
                if dice.random() < 0.2:
                    await self._ask(finance.RefundPart, amount_paise=amount + dice.choice((0, 1)), **asked)

    async def _compensate(self):
        await self._some_time()
        dice, order = self._dice, self._order
        payee, borne_by = dice.choice((order.driver, order.restaurant)), dice.choice(("platform", "restaurant"))
        group, _, payee_id = payee.partition("/")
        to = {"to": "driver", "driver_id": payee_id} if group == "drivers" else {"to": "restaurant"}
        asked = {"idempotency_key": "k", "amount_paise": 2500, "borne_by": borne_by, "reason": "Wasted", "by": "a1"}
        if payee and await self._ask(finance.Compensate, **asked, **to):
            order.extras[payee] += 2500
            order.extras[order.restaurant] -= 2500 if borne_by == "restaurant" else 0

    async def _tip(self):
        order, wallet = self._order, self._dice.choice((None, None, "cash", "promotional"))
        await self._world.platform.until(order.id, ("order_delivered",), HOUR)
        if not (view := await self._ask(finance.AddTip, idempotency_key="k", amount_paise=3000, wallet=wallet)):
            return
        if wallet is None:
            order.razorpay_order_ids.append(view["tips"][0]["razorpay_order_id"])
            if self._dice.random() < 0.2:
                return
            self._world.gateway.do("pay", view["tips"][0]["razorpay_order_id"])
        order.tips[wallet or "online"] += 3000
        order.extras[f"drivers/{view['driver_id']}"] += 3000

    async def _dispute(self, payment_id):
        dice, gateway, order = self._dice, self._world.gateway, self._order
        await self._some_time()
        try:
            complaint = Complaint(amount=dice.choice((None, None, 150, 4000)))
            dispute_id = gateway.do("open_dispute", payment_id, complaint=complaint)["id"]
        except Refusal:  # it was never captured, or is refunded already
            return
        order.dispute = dispute = {"payment_id": payment_id, "opened_ms": self._clock.now_ms}
        dispute["borne_by"] = order.disputes_borne_by
        steps = dice.choice(((), ("under_review",), ("under_review", "action_required")))
        ending = dice.choice((("lost",), ("lost",), ("won",), ("closed",), ("lost", "won")))
        for step in (*steps, *ending):
            await self._clock.sleep(dice.choice((HOUR, DAY, 2 * DAY, 3 * DAY)))
            gateway.do("move_dispute", dispute_id, step)
            if step in ending:
                dispute.setdefault("ended_ms", self._clock.now_ms)
                dispute["was_lost"] = dispute.get("was_lost") or step == "lost"
            if dice.random() < 0.4:
                borne_by = dice.choice(_BEARERS)
                if await self._ask(finance.AssignDispute, dispute_id=dispute_id, borne_by=borne_by, admin="a1"):
                    dispute["borne_by"] = borne_by

    async def _ask(self, command_type, **fields):
        reply = await self._world.platform.ask(self._order.id, command_type, **fields)
        return None if reply.code else json.loads(reply.data)

    async def _some_time(self):
        await self._clock.sleep(self._dice.choice((0, 60, 3 * SECOND, MINUTE, 4 * MINUTE, 12 * MINUTE, 30 * MINUTE)))
