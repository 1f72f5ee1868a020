import asyncio

import pytest

from integration.cluster import ready, require_running
from integration.scenario import settle
from integration.traffic import PAYEES, Traffic
from integration.waiting import eventually
from restore.database import CLOSE, RESTORE, SWAP

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


async def under_load(client, traffic, accounts, *steps):
    """Twenty more orders begin before, between and after the steps. Then every order must end rightly."""

    async def started():
        return len(traffic.stories)

    async def more_orders():
        wanted = len(traffic.stories) + 20
        await eventually(started, lambda count: count >= wanted)

    flow = asyncio.create_task(traffic.flow(orders_per_s=3, orders_max=2000))
    try:
        for step in steps:
            await more_orders()
            await step()
        await more_orders()
    finally:
        flow.cancel()
    assert await settle(client, traffic, accounts, stalled_after_s=60, stays_right_s=6) == ({}, {})


class Continued(Traffic):
    """Each flow goes on from the last one's order ids."""

    def _invent(self, _):
        return super()._invent(f"order-{len(self.stories)}")


async def test_an_older_dump_catches_up_to_the_same_books(cluster, client, operator):
    accounts = dict(zip(PAYEES, await asyncio.gather(*map(client.onboard, PAYEES)), strict=True))
    traffic = Continued(client, seed=1)

    async def restore_and_restart():
        [ledger] = cluster.replicas["ledger"]
        await operator.restore(RESTORE, CLOSE)
        await asyncio.to_thread(ledger.stop)
        await operator.follow(SWAP)
        ledger.start()
        await ready(ledger)

    try:
        await under_load(client, traffic, accounts, operator.back_up)
        await operator.restore(RESTORE, CLOSE)
        dumped = await operator.event_count(f"{operator.name}_restored")
        await operator.follow(SWAP)
        first = await operator.require_caught_up()
        assert 0 < dumped < len(first["events"])
        assert len(first["orders"]) == len(traffic.stories)

        await under_load(client, traffic, accounts, lambda: operator.restore(RESTORE, CLOSE, SWAP), restore_and_restart)
        await operator.restore(RESTORE, CLOSE, SWAP, without_backup=True)
        last = await operator.require_caught_up()
        assert len(last["orders"]) == len(traffic.stories)
        assert set(first["postings"]) < set(last["postings"])
    finally:
        await traffic.close()
    assert [story.refusal for story in traffic.stories if story.refusal] == []
    finance = await cluster.staff(client, "finance")
    run = f"reconciliations/{(await finance.call('POST', 'reconciliations'))['id']}"
    assert (await finance.get(run, lambda shown: shown["status"] in ("done", "failed")))["status"] == "done"
    assert (await finance.call("GET", f"{run}/findings"))["findings"] == []
    assert await client.alerts() == []
    for child in cluster.services:
        require_running(child)
    print(f"{len(traffic.stories)} orders and {len(last['events'])} events, of which the dump had {dumped}")
