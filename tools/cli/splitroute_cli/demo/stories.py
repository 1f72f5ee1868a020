"""Orders with more to them than the split: commission and tax, a refund in part, a charge, a tip, cash, a dispute."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from splitroute_cli.demo.platform import Json, Platform
from splitroute_cli.demo.shift import REFERENCE, Plan, deliver, pay, place, play
from splitroute_cli.demo.team import Scene, expect
from splitroute_common.rupees import rupees

# Payees of their own, so that the shift's are under no rule and in no debt.
RESTAURANT, DRIVER, CASH_DRIVER = "restaurants/r5", "drivers/d4", "drivers/d5"
PAYEES = {RESTAURANT: "Example Tiffin Room", DRIVER: "Example Rider Four", CASH_DRIVER: "Example Rider Five"}
RULES: dict[str, Json] = {
    "commission": {"percent": 15},
    "gst_on_fees": {"percent": 18},
    "tds": {"percent": "0.1", "no_pan_percent": 5},
}


@dataclass(frozen=True)
class Stories:
    platform: Platform
    clerk: Platform

    async def play(self) -> tuple[list[Json], list[Scene]]:
        """Returns its orders once their money has come to rest."""
        for kind, rule in RULES.items():
            await self.clerk.call("PUT", f"rules/{kind}/{RESTAURANT}", {"rules": [rule]})
        asked = {"restaurant_id": RESTAURANT.partition("/")[2], "amounts": REFERENCE}
        quote = await self.clerk.call("POST", "quotes", asked)
        stories = (self._tip(), self._refund(), self._wasted_trip(), self._cash(), self._dispute())
        played = await asyncio.gather(*stories)
        orders, scenes = [order for order, _ in played], [scene for _, scene in played]
        return orders, [*_as_quoted(quote, orders[0]), *scenes]

    async def _refund(self) -> tuple[Json, Scene]:
        await play(self.platform, _plan("demo-refund"))
        body = {"amount_paise": 11_000, "borne_by": "pro_rata", "reason": "One dish was missing"}
        [part] = (await self._add("demo-refund", "refunds", body))["partial_refunds"]
        taken_paise = part["restaurant_paise"] + part["driver_paise"]
        order = await self._once("demo-refund", lambda order: _refunded(order) and _reversed(order) >= taken_paise)
        borne = ", ".join(f"{who} {rupees(part[f'{who}_paise'])}" for who in ("restaurant", "driver", "platform"))
        return order, ("Refund, pro rata", f"{rupees(part['amount_paise'])} went back: {borne}")

    async def _wasted_trip(self) -> tuple[Json, Scene]:
        plan = _plan("demo-canceled")
        path = await pay(self.platform, plan)
        await self.platform.call("POST", f"{path}/accept")
        await self.platform.call("POST", f"{path}/assign-driver", {"driver_id": plan.driver})
        cancel = {"by": "customer", "reason": "Ordered by mistake", "charge_paise": 5000}
        await self.platform.call("POST", f"{path}/cancel", cancel)
        await self._add(plan.id, "compensations", {"to": "driver", "amount_paise": 2500, "reason": "A wasted trip"})

        def is_at_rest(order: Json) -> object:
            return order["compensations"] and _refunded(order) and not any(t["on_hold"] for t in order["transfers"])

        order = await self._once(plan.id, is_at_rest)
        kept, paid = rupees(order["cancellation_charge_paise"]), rupees(order["compensations"][0]["amount_paise"])
        return order, ("Late cancellation", f"{kept} was kept as a charge, and the driver got {paid} for the trip")

    async def _tip(self) -> tuple[Json, Scene]:
        await play(self.platform, _plan("demo-tip"))
        tip = await self._add("demo-tip", "tips", {"amount_paise": 2000})
        await self.platform.simulator("POST", f"orders/{tip['razorpay_order_id']}/pay")
        order = await self._once("demo-tip", lambda order: any(tip["paid"] for tip in order["tips"]))
        return order, ("Tip after delivery", f"{rupees(order['tips'][0]['amount_paise'])} went on the driver's balance")

    async def _cash(self) -> tuple[Json, Scene]:
        plan = _plan("demo-cash", CASH_DRIVER)
        await place(self.platform, plan, "cash_on_delivery")
        await deliver(self.platform, plan)
        order = await self._once(plan.id, lambda order: order["payment_status"] == "paid")
        owed_paise = order["total_paise"] - _split(order)["delivery"]
        await self.clerk.call("GET", f"{CASH_DRIVER}/balance", until=lambda now: now["balance_paise"] == -owed_paise)
        cash, owed = rupees(order["total_paise"]), rupees(owed_paise)
        return order, ("Cash order", f"The driver collected {cash}, and owes {owed} after its own share")

    async def _dispute(self) -> tuple[Json, Scene]:
        order = await play(self.platform, _plan("demo-dispute"))
        opening = f"payments/{order['razorpay_payment_id']}/dispute"
        dispute = await self.platform.simulator("POST", opening, {"amount": 20_000})
        await self._once(order["id"], lambda order: order["disputes"])
        assign = f"orders/{order['id']}/disputes/{dispute['id']}/assign"
        await self.clerk.call("POST", assign, {"borne_by": "restaurant"})
        await self.platform.simulator("POST", f"disputes/{dispute['id']}/status", {"status": "lost"})
        order = await self._once(order["id"], lambda order: _reversed(order) >= dispute["amount"])
        lost = rupees(order["disputes"][0]["deducted_paise"])
        return order, ("Dispute", f"{lost} was lost, and taken back from the restaurant's transfer")

    async def _add(self, order_id: str, what: str, body: Json) -> Json:
        return await self.platform.call("POST", f"orders/{order_id}/{what}", body, key=f"{order_id}-{what}")

    async def _once(self, order_id: str, holds: Callable[[Json], object]) -> Json:
        """As the ledger has it, which alone gives a timeline."""
        return await self.platform.call("GET", f"orders/{order_id}", until=lambda o: o["timeline"] and holds(o))


def _as_quoted(quote: Json, order: Json) -> list[Scene]:
    expect("The quoted order's split, in paise", _split(order), _split(quote))
    expect("The quoted order's commission and tax, in paise", order["charges"], quote["charges"])
    split = ", ".join(f"{who} {rupees(paise)}" for who, paise in _split(quote).items())
    charges = {name: rupees(paise) for name, paise in order["charges"].items()}
    taken = "Of a sale of {gross}: commission {commission}, its GST {gst_on_commission}, TDS {tds}"
    return [
        ("Quote", f"Of {rupees(quote['total_paise'])}: {split}. The order was then split the same"),
        ("Commission and tax", taken.format_map(charges)),
    ]


def _split(order: Json) -> dict[str, int]:
    shares = {share["type"]: share["amount_paise"] for share in order["shares"]}
    return shares | {"platform": order["platform_share_paise"]}


def _plan(order_id: str, driver: str = DRIVER) -> Plan:
    return Plan(order_id, RESTAURANT.partition("/")[2], driver.partition("/")[2], REFERENCE, rejected=False)


def _refunded(order: Json) -> bool:
    return {refund["status"] for refund in order["refunds"]} == {"success"}


def _reversed(order: Json) -> int:
    return sum(transfer["reversed_paise"] for transfer in order["transfers"])
