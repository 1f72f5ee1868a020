"""Workers are stopped, killed, paused and wiped under load. FAULT_SEED picks another schedule and other orders."""

import os
import sys
from pathlib import Path

import pytest

from integration.cluster import Cluster, unscheduled
from integration.faults import FAULTS
from integration.scenario import WORKERS, add_services, run_scenario

SEED = int(os.environ.get("FAULT_SEED", "1"))

pytestmark = pytest.mark.timeout(600)


@pytest.fixture
def cluster(install, tmp_path):
    cluster = Cluster(tmp_path, install(partitions=4) | unscheduled())
    yield cluster
    cluster.stop()


async def test_every_order_ends_right(cluster):
    add_services(cluster)
    await cluster.start()

    verdict = await run_scenario(cluster, SEED, stalled_after_s=60)

    print(f"Seed {SEED}: {verdict}")
    assert verdict.wrong_orders == {}
    assert verdict.refusals == []
    assert verdict.wrong_books == {}
    # Three lost replies in a row are reported, rightly. Nothing else may be.
    assert [alert for alert in verdict.alerts if alert["name"] != "gateway_call_failing"] == []
    struck = {(name.rpartition("-")[0], fault) for name, fault in verdict.faults}
    assert struck == {(worker, fault.__name__) for worker in WORKERS for fault in FAULTS}


async def test_orders_go_wrong_without_the_guard(cluster):
    for worker in add_services(cluster):
        worker.argv = [sys.executable, "-P", str(Path(__file__).with_name("unguarded.py")), *worker.argv[-2:]]
    await cluster.start()

    verdict = await run_scenario(cluster, SEED, stalled_after_s=15)

    print(f"Seed {SEED}, without the guard: {verdict}")
    wrong = [story for story in verdict.stories if story.id in verdict.wrong_orders]
    assert 0 < len(wrong) < len(verdict.stories) / 2, "most should still end right, or the workers are merely broken"
    assert any(story.refusal for story in wrong), "an order that is only slow proves nothing: one must be forgotten"
