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
    ended: bool = False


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
    open_orders_max = 10_000

    def __init__(self, client, seed):
        self.stories = []
        self._client = client
        self._dice = random.Random(seed)
        self._plays = []
        self._room = asyncio.Semaphore(self.open_orders_max)

    async def flow(self, orders_per_s, orders_max):
        """Starts orders on the clock, unless too many earlier ones are still open, until it is cancelled."""
        began = time.monotonic()
        for number in range(orders_max):
            await self._room.acquire()
            self.stories.append(story := self._invent(f"order-{number}"))
            self._plays.append(asyncio.create_task(self._play(story, random.Random(self._dice.random()))))
            if (ahead_s := began + (number + 1) / orders_per_s - time.monotonic()) > 0:
                await asyncio.sleep(ahead_s)

    @property
    def playing(self):
        return sum(not play.done() for play in self._plays)

    async def close(self):
        for play in self._plays:
            play.cancel()
        for outcome in await asyncio.gather(*self._plays, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome

    def _invent(self, order_id):
        return invent_story(order_id, self._dice)

    def _pause_s(self, dice):
        return dice.uniform(0, _PAUSE_S_MAX)

    async def _play(self, story, dice):
        async def step(name, body=None):
            # The pause gives a release that comes too early the time to show.
            await asyncio.sleep(self._pause_s(dice))
            story.sent_at.setdefault(name, time.time())
            await self._client.call("POST", f"orders/{story.id}/{name}", body)

        try:
            story.razorpay_order_id = await self._client.check_out(story.id, story.amounts, story.restaurant)
            story.sent_at["pay"] = time.time()
            await self._client.pay(story.razorpay_order_id)
            await self._carry_through(story, step)
            if story.rejected and story.amounts["wallet"]:
                order = await self._client.get(f"orders/{story.id}", lambda order: order["wallet_credits"])
                await step(f"wallet-credits/{order['wallet_credits'][0]['id']}/confirm")
            story.ended = True
        except Refused as refusal:
            story.refusal = str(refusal)
        finally:
            self._room.release()

    async def _carry_through(self, story, step):
        if not story.rejected:
            await step("accept")
        for driver in story.drivers:
            await step("assign-driver", {"driver_id": driver})
        if story.rejected:
            await step("reject", {"reason": "Out of stock"})
        else:
            await step("picked-up")
            await step("delivered")
