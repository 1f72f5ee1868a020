"""One run: load and faults side by side, then calm."""

import asyncio
import random
import time
from collections import defaultdict

from chaos.load import Load
from integration.traffic import PAYEES


class Run:
    def __init__(self, installation, client, seed):
        self.installation = installation
        self.cluster = installation.cluster
        self.client = client
        self.load = Load(client, seed)
        self.accounts = {}
        self.struck = []
        self.unreadable = []
        self.not_survived = []
        self._seed = seed
        self._lanes = defaultdict(asyncio.Lock)
        self._began = time.monotonic()

    async def play(self, orders, schedule):
        """The orders are spread over the schedule, and go on past their number for as long as a fault is left."""
        self.accounts = dict(zip(PAYEES, await asyncio.gather(*map(self.client.onboard, PAYEES)), strict=True))
        await self.client.simulator("PATCH", "switches", {"webhook_duplicate_rate": 0.1, "latency_s": 0.05})
        await self.lose_some_replies()
        self._began = time.monotonic()
        flow = asyncio.create_task(self.load.flow(orders / schedule.length_s, 2 * orders))
        try:
            async with asyncio.TaskGroup() as group:
                compactions = []
                for number, (at_s, fault) in enumerate(schedule.faults):
                    await asyncio.sleep(self._began + at_s - time.monotonic())
                    after = compactions if fault.may_replace_a_living_owner else []
                    task = group.create_task(self._strike(fault, random.Random(f"{self._seed} {number}"), after))
                    if fault.compacts:
                        compactions.append(task)
            assert not flow.done(), "the orders ran out before the faults did"
            while len(self.load.stories) < orders:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        finally:
            flow.cancel()
        await self.client.simulator("DELETE", "faults")
        self.say("the faults have stopped")

    async def lose_some_replies(self):
        await self.set_gateway_fault("lose_reply", rate=0.03)

    async def set_gateway_fault(self, kind, rate):
        await self.client.simulator("DELETE", "faults")
        await self.client.simulator("POST", "faults", {"route": "*", "kind": kind, "rate": rate})

    def say(self, text):
        orders = f"{len(self.load.stories):6} orders, {self.load.playing:4} open"
        print(f"{time.monotonic() - self._began:5.0f} s {orders}  {text}", flush=True)

    async def _strike(self, fault, dice, after):
        await asyncio.gather(*after)
        async with self._lanes[fault.lane]:
            name, began = f"{fault.kind} {fault.target}".strip(), time.monotonic()
            self.struck.append(fault)
            try:
                outcome = await fault.strike(self, fault.target, dice)
            except Exception as error:
                outcome = f"FAILED with {error!r}"
                self.not_survived.append(f"{name}: {error!r}")
            self.say(f"{name}, over in {time.monotonic() - began:.0f} s{f': {outcome}' if outcome else ''}")
