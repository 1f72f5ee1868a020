"""What can be done to a worker, and a seeded schedule that does each of them."""

import asyncio
import random
import shutil
import signal

from integration.cluster import owned_partitions
from integration.waiting import eventually


async def terminate(victim, take_over):
    victim.signal(signal.SIGTERM)
    assert await asyncio.to_thread(victim.wait, 60) == 0, f"{victim.name} did not stop cleanly:\n{victim.log_tail(10)}"
    victim.start()


async def kill(victim, take_over):
    victim.signal(signal.SIGKILL)
    victim.start()


async def pause_until_evicted(victim, take_over):
    victim.signal(signal.SIGSTOP)
    await take_over()
    await asyncio.sleep(1)  # so that the victim wakes with state that is out of date
    victim.signal(signal.SIGCONT)


async def kill_and_wipe(victim, take_over):
    victim.signal(signal.SIGKILL)
    shutil.rmtree(victim.state_dir)
    victim.start()


FAULTS = (terminate, kill, pause_until_evicted, kill_and_wipe)


async def strike(pair, partitions, seed, rounds):
    """Does every fault to one or other of two replicas, once a round. Returns what it did."""
    dice, struck = random.Random(seed), []

    async def shares():
        return [await owned_partitions(replica) for replica in pair]

    async def both_at_work():
        await eventually(shares, lambda owned: all(owned) and sum(owned) == partitions)

    for fault in (fault for _ in range(rounds) for fault in dice.sample(FAULTS, len(FAULTS))):
        victim, survivor = dice.sample(pair, 2)
        await both_at_work()
        await asyncio.sleep(dice.uniform(1, 3))
        await fault(victim, lambda s=survivor: eventually(lambda: owned_partitions(s), lambda n: n == partitions))
        struck.append((victim.name, fault.__name__))
    await both_at_work()
    return struck
