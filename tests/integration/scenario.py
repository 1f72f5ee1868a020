"""Load, faults, calm, and then a verdict."""

import asyncio
import time
from dataclasses import dataclass

from integration import judge
from integration.cluster import require_running
from integration.faults import strike
from integration.traffic import PAYEES, Story, Traffic

WORKERS = ("split-engine", "transfer-agent", "refund-agent")

# Longer than a call's deadline, its timeout and the lag of lists together, so that a late repeat would be seen.
_STAYS_RIGHT_S = 11


@dataclass
class Verdict:
    stories: list[Story]
    faults: list[tuple[str, str]]
    wrong_orders: dict[str, list[str]]
    wrong_books: dict[str, str]
    alerts: list[dict]

    @property
    def refusals(self):
        return [story.refusal for story in self.stories if story.refusal]

    def __str__(self):
        return (
            f"{len(self.stories)} orders, {len(self.faults)} faults, {len(self.wrong_orders)} wrong orders, "
            f"{len(self.refusals)} refused commands, {len(self.wrong_books)} wrong accounts, "
            f"alerts: {sorted({alert['name'] for alert in self.alerts})}"
        )


def add_services(cluster):
    """Returns the workers: two of each."""
    cluster.add("payments-api")
    cluster.add("ledger")
    return [cluster.add(service) for service in WORKERS for _ in range(2)]


async def run_scenario(cluster, seed, *, stalled_after_s, rounds=1, orders_per_s=15, orders_max=3000):
    """An order that is still wrong when nothing has moved for `stalled_after_s` counts as wrong."""
    async with cluster.client() as client:
        accounts = dict(zip(PAYEES, await asyncio.gather(*map(client.onboard, PAYEES)), strict=True))
        await client.simulator("PATCH", "switches", {"webhook_duplicate_rate": 0.1, "latency_s": 0.05})
        await client.simulator("POST", "faults", {"route": "*", "kind": "lose_reply", "rate": 0.03})
        traffic = Traffic(client, seed)
        flow = asyncio.create_task(traffic.flow(orders_per_s, orders_max))
        try:
            async with asyncio.TaskGroup() as group:
                strikes = [
                    group.create_task(strike(cluster.replicas[w], cluster.settings.partitions, f"{seed} {w}", rounds))
                    for w in WORKERS
                ]
            assert not flow.done(), "the orders ran out before the faults did"
            flow.cancel()
            await client.simulator("DELETE", "faults")
            wrong_orders, wrong_books = await settle(client, traffic, accounts, stalled_after_s)
        finally:
            flow.cancel()
            await traffic.close()
        for child in cluster.services:
            require_running(child)
        faults = [fault for task in strikes for fault in task.result()]
        return Verdict(traffic.stories, faults, wrong_orders, wrong_books, await client.alerts())


async def settle(client, traffic, accounts, stalled_after_s, stays_right_s=_STAYS_RIGHT_S, look_every_s=1):
    before, changed_at = None, 0
    while True:
        records, balances = await client.records(), await client.balances()
        wrong_orders = judge.wrong_orders(traffic.stories, accounts, records)
        wrong_books = judge.wrong_books(traffic.stories, balances, records)
        if (now := (wrong_orders, balances, records["balance"], traffic.playing)) != before:
            before, changed_at = now, time.monotonic()
        unfinished = wrong_orders or wrong_books or traffic.playing
        if time.monotonic() - changed_at > (stalled_after_s if unfinished else stays_right_s):
            return wrong_orders, wrong_books
        await asyncio.sleep(look_every_s)
