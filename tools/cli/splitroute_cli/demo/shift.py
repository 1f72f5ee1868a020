"""The orders of the demo, and what happens to each."""

import random
from dataclasses import dataclass

from splitroute_cli.demo.platform import Json, Platform

RESTAURANTS = {"r1": "Example Dosa House", "r2": "Example Biryani Corner", "r3": "Example Chaat Stall"}
DRIVERS = {"d1": "Example Rider One", "d2": "Example Rider Two", "d3": "Example Rider Three"}
CUSTOMER = {
    "name": "Example Customer",
    "email": "customer@example.com",
    "phone": "9000000001",
    "push_token": "device-c1",
}
REFERENCE = {"food": 45_500, "delivery": 4000, "tip": 1000, "handling_fee": 1500, "tax": 2500, "additional_charge": 500}


@dataclass(frozen=True)
class Plan:
    id: str
    restaurant: str
    driver: str
    amounts: dict[str, int]
    rejected: bool


def plan_orders(count: int) -> list[Plan]:
    dice = random.Random(1)
    plans = [Plan("demo-1", "r1", "d1", REFERENCE, rejected=False)]
    for number in range(2, count + 1):
        food = dice.randrange(150, 900) * 100
        amounts = {
            "food": food,
            "packaging": dice.choice((0, 1500)),
            "discount": dice.choice((0, 0, 5000)),
            "delivery": dice.choice((3000, 4500)),
            "tip": dice.choice((0, 0, 2000)),
            "handling_fee": 1000,
            "tax": food // 20,
            "wallet": 5000 if number % 4 == 0 else 0,
        }
        restaurant, driver = dice.choice(list(RESTAURANTS)), dice.choice(list(DRIVERS))
        plans.append(Plan(f"demo-{number}", restaurant, driver, amounts, rejected=number % 6 == 0))
    return plans


async def place(platform: Platform, plan: Plan, method: str) -> None:
    order = {"customer_id": "c1", "restaurant_id": plan.restaurant, "payment_method": method, "amounts": plan.amounts}
    await platform.call("PUT", f"orders/{plan.id}", order | {"customer": CUSTOMER})


async def pay(platform: Platform, plan: Plan) -> str:
    """Returns the order's path."""
    await place(platform, plan, "online")
    checkout = await platform.call("POST", "payment/create-order", {"order_id": plan.id})
    await platform.simulator("POST", f"orders/{checkout['razorpay_order_id']}/pay")
    return f"orders/{plan.id}"


async def deliver(platform: Platform, plan: Plan) -> None:
    path = f"orders/{plan.id}"
    await platform.call("POST", f"{path}/accept")
    await platform.call("POST", f"{path}/assign-driver", {"driver_id": plan.driver})
    await platform.call("POST", f"{path}/picked-up")
    await platform.call("POST", f"{path}/delivered")


async def play(platform: Platform, plan: Plan) -> Json:
    """Returns the order once its money has come to rest."""
    path = await pay(platform, plan)
    if plan.rejected:
        await platform.call("POST", f"{path}/reject", {"reason": "Out of stock"})
        refunded = await platform.call("GET", path, until=lambda order: order["payment_status"] == "refunded")
        for credit in refunded["wallet_credits"]:
            await platform.call("POST", f"{path}/wallet-credits/{credit['id']}/confirm")
    else:
        await deliver(platform, plan)
    return await platform.call("GET", path, until=_at_rest)


def _at_rest(order: Json) -> bool:
    credited = all(credit["credited_at"] for credit in order["wallet_credits"])
    held = any(transfer["on_hold"] for transfer in order["transfers"])
    return order["payment_status"] in ("paid", "refunded") and bool(order["timeline"]) and credited and not held
