"""The fault test's orders, with longer lives and every way of being canceled."""

import asyncio
from collections import Counter

from chaos.installation import ANSWER_TIMEOUT_S
from integration.client import Refused
from integration.traffic import Traffic

UNANSWERED = "left unanswered"
TOO_LATE = "answered too late"

_REFUNDED_ENDINGS = {"rejected": 8, "canceled by customer": 3, "canceled by admin": 3, UNANSWERED: 1}
_MEAN_PAUSE_S = 1.5
_PAUSE_S_MAX = 8


class Load(Traffic):
    """`endings` is by order id. The verdict checks each one that claims a timeout against the clock."""

    # On a small machine, the retries of any more would leave no CPU for finishing them.
    open_orders_max = 1500

    def __init__(self, client, seed):
        super().__init__(client, seed)
        self.endings = {}
        self.drivers_assigned_again = 0

    def __str__(self):
        counts = Counter(self.endings.values()).most_common()
        wallets = sum(bool(story.amounts["wallet"]) for story in self.stories)
        return f"{len(self.stories)} ({', '.join(f'{n} {ending}' for ending, n in counts)}); {wallets} used a wallet"

    def _invent(self, order_id):
        story = super()._invent(order_id)
        if story.rejected:
            [self.endings[order_id]] = self._dice.choices(list(_REFUNDED_ENDINGS), list(_REFUNDED_ENDINGS.values()))
        else:
            self.endings[order_id] = "reassigned" if len(story.drivers) > 1 else "delivered"
        return story

    def _pause_s(self, dice):
        return min(dice.expovariate(1 / _MEAN_PAUSE_S), _PAUSE_S_MAX)

    async def _carry_through(self, story, step):
        ending = self.endings[story.id]
        if accepted := not story.rejected or ending == "canceled by admin":
            try:
                await step("accept")
            except Refused as refusal:
                return self._timed_out(story, refusal)
        try:
            for driver in story.drivers:
                await step("assign-driver", {"driver_id": driver})
            await self._end(story, ending, step)
        except Refused as refusal:
            if accepted:
                raise
            self._timed_out(story, refusal)

    async def _end(self, story, ending, step):
        if not story.rejected:
            await self._pick_up(story, step)
            await step("delivered", {"driver_id": story.drivers[-1]})
        elif ending == "rejected":
            await step("reject", {"reason": "Out of stock"})
        elif ending == UNANSWERED:
            await asyncio.sleep(ANSWER_TIMEOUT_S)
            await self._client.get(f"orders/{story.id}", lambda order: order["order_status"] == "canceled")
        else:
            await step("cancel", {"by": ending.removeprefix("canceled by "), "reason": "Changed plans"})

    async def _pick_up(self, story, step):
        """An assignment that got no answer may land after the next one. Naming the driver brings that to light."""
        driver, assignment = story.drivers[-1], f"orders/{story.id}/assign-driver"
        try:
            await step("picked-up", {"driver_id": driver})
        except Refused as refusal:
            if refusal.code != "WRONG_DRIVER" or assignment not in self._client.unanswered:
                raise
            self.drivers_assigned_again += 1
            await step("assign-driver", {"driver_id": driver})
            await step("picked-up", {"driver_id": driver})

    def _timed_out(self, story, refusal):
        if refusal.code != "ORDER_CANCELED":
            raise refusal
        story.rejected = True
        if self.endings[story.id] != UNANSWERED:
            self.endings[story.id] = TOO_LATE
