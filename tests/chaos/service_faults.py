"""What is done to a service. Each fault returns once the service is at work again."""

import asyncio
import shutil
import signal

from chaos import changelog
from chaos.installation import STATEFUL
from integration import faults

# Twice the session of the ledger's and the API's groups, and longer than Razorpay waits for the ingress.
_PAUSE_S = 12


def _on_one_replica(fault):
    async def strike(run, service, dice):
        replicas = run.cluster.replicas[service]
        victim = dice.choice(replicas)

        async def take_over():
            if service in STATEFUL:
                await run.installation.shared_among([child for child in replicas if child is not victim])
            else:
                await asyncio.sleep(_PAUSE_S)

        with run.installation.in_hand(victim):
            try:
                await fault(victim, take_over)
            finally:
                victim.signal(signal.SIGCONT)
        await run.installation.at_work(service)

    return strike


kill = _on_one_replica(faults.kill)
terminate = _on_one_replica(faults.terminate)
pause = _on_one_replica(faults.pause_until_evicted)
wipe = _on_one_replica(faults.kill_and_wipe)


async def scale_out_and_in(run, service, dice):
    run.cluster.add(service).start()
    await run.installation.at_work(service)
    await asyncio.sleep(dice.uniform(1, 3))
    await _retire_oldest(run, service)
    await run.installation.at_work(service)


async def replace(run, service, dice):
    """Does not wait for the newcomer, so the next replacement may find the group still moving."""
    run.cluster.add(service).start()
    await _retire_oldest(run, service)


async def compact_and_wipe(run, service, dice):
    """Every replica is wiped at once, so that the compacted changelog is the only copy."""
    removed = await changelog.compact(run.cluster.settings, service)
    replicas = run.cluster.replicas[service]
    for victim in replicas:
        victim.signal(signal.SIGKILL)
    for victim in replicas:
        shutil.rmtree(victim.state_dir)
        victim.start()
    await run.installation.at_work(service)
    return f"{removed} records removed"


async def _retire_oldest(run, service):
    leaver = run.cluster.replicas[service].pop(0)
    await asyncio.to_thread(leaver.stop, 60)
    assert leaver.returncode == 0, f"{leaver.name} did not stop cleanly:\n{leaver.log_tail(10)}"
