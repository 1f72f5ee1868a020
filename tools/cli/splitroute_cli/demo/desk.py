"""People to sign in as, and work for them to find in the console."""

from splitroute_api.access.rules import Role
from splitroute_api.staff.command_line import command_line
from splitroute_cli.demo.platform import Platform
from splitroute_cli.demo.shift import REFERENCE, Plan, pay

# Known, like the demo's API key. It guards simulated money on loopback only.
PASSWORD = "demo-password"
# What one of finance or one admin asks for, the other can approve.
STAFF: dict[str, Role] = {
    "viewer": "viewer",
    "support": "support",
    "finance": "finance",
    "finance2": "finance",
    "admin": "admin",
    "admin2": "admin",
}


async def add_staff(password: str | None) -> list[str]:
    """Returns a token for each of the two in finance."""
    async with command_line() as accounts:
        for username, role in STAFF.items():
            await accounts.add(username, f"{username}@example.com", role, password)
        return [(await accounts.make_token(name, "The demo", 1)).token for name in ("finance", "finance2")]


async def leave_work(platform: Platform) -> None:
    """Two refunds that Razorpay refused, an order on the road, and an account whose PAN was queried."""
    for order_id, restaurant, food in (("2041", "r2", 64_000), ("2042", "r3", 115_550)):
        path = await pay(platform, Plan(order_id, restaurant, "", REFERENCE | {"food": food}, rejected=True))
        await platform.simulator("POST", "faults", {"route": "POST /v1/payments/{id}/refund", "kind": "refuse"})
        await platform.call("POST", f"{path}/reject", {"reason": "Out of stock"})
        await platform.call("GET", path, until=lambda order: order["payment_status"] == "refund_failed")

    path = await pay(platform, Plan("2043", "r1", "d2", REFERENCE | {"food": 32_000, "tip": 4000}, rejected=False))
    await platform.call("POST", f"{path}/accept")
    await platform.call("POST", f"{path}/assign-driver", {"driver_id": "d2"})
    await platform.call("POST", f"{path}/picked-up")

    await platform.simulator("POST", "objections", {"email": "restaurants.r4@example.com", "field": "kyc.pan"})
    await platform.onboard("restaurants/r4", "Example Thali Kitchen", "action_required")
