"""A steady flow of orders, and a note of what the platform said about each and when."""

import asyncio
import random
import time
from dataclasses import dataclass, field

from integration.client import Refused

RESTAURANTS = ("r1", "r2", "r3")
DRIVERS = ("d1", "d2", "d3")
PAYEES = (*(f"restaurants/{r}" for r in RESTAURANTS), *(f"drivers/{d}" for d in DRIVERS))

_PAUSE_S_MAX = 0.6


@dataclass
class Story:
    """`drivers` are assigned in turn, and the last one delivers. `sent_at` is when each step was first sent."""

    id: str
    restaurant: str
    drivers: list[str]
    amounts: dict[str, int]
    rejected: bool
    razorpay_order_id: str = ""
    sent_at: dict[str, float] = field(default_factory=dict)
    refusal: str = ""


def invent_story(order_id, dice):
    food = dice.randrange(15_000, 90_000)
    amounts = {
        "food": food,
        "packaging": dice.choice((0, 1500)),
        "discount": dice.choice((0, 0, 2500)),
        "delivery": dice.randrange(2000, 6000),
        "tip": dice.choice((0, 1000)),
        "handling_fee": 1500,
        "tax": food // 20,
        "wallet": dice.choice((0, 0, 0, 5000, food)),
    }
    ending = dice.choices(("delivered", "reassigned", "rejected"), (5, 2, 3))[0]
    drivers = dice.sample(DRIVERS, {"delivered": 1, "reassigned": 2, "rejected": dice.randrange(2)}[ending])
    return Story(order_id, dice.choice(RESTAURANTS), drivers, amounts, rejected=ending == "rejected")


class Traffic:
    def __init__(self, client, seed):
        self.stories = []
        self._client = client
        self._dice = random.Random(seed)
        self._plays = []

    async def flow(self, orders_per_s, orders_max):
        """Starts orders on the clock, however slowly the earlier ones are going, until it is cancelled."""
        for number in range(orders_max):
            self.stories.append(story := invent_story(f"order-{number}", self._dice))
            self._plays.append(asyncio.create_task(self._play(story, random.Random(self._dice.random()))))
            await asyncio.sleep(1 / orders_per_s)

    @property
    def playing(self):
        return sum(not play.done() for play in self._plays)

    async def close(self):
        for play in self._plays:
            play.cancel()
        for outcome in await asyncio.gather(*self._plays, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome

    async def _play(self, story, dice):
        client, path = self._client, f"orders/{story.id}"

        async def step(name, body=None):
            # The pause gives a release that comes too early the time to show.
            await asyncio.sleep(dice.uniform(0, _PAUSE_S_MAX))
            story.sent_at[name] = time.time()
            await client.call("POST", f"{path}/{name}", body)

        try:
            story.razorpay_order_id = await client.check_out(story.id, story.amounts, story.restaurant)
            await client.pay(story.razorpay_order_id)
            if not story.rejected:
                await step("accept")
            for driver in story.drivers:
                await step("assign-driver", {"driver_id": driver})
            if not story.rejected:
                await step("picked-up")
                await step("delivered")
                return
            await step("reject", {"reason": "Out of stock"})
            if story.amounts["wallet"]:
                order = await client.get(path, lambda order: order["wallet_credits"])
                await step(f"wallet-credits/{order['wallet_credits'][0]['id']}/confirm")
        except Refused as refusal:
            story.refusal = str(refusal)
