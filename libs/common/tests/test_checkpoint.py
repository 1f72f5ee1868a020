"""A checkpoint's order, with each of its steps failing."""

import asyncio

import pytest

from splitroute_common.durable.agent import DurableAgent
from splitroute_common.durable.checkpoint import Checkpoints
from splitroute_common.durable.entries import POSITION
from splitroute_common.kafka.producer import NotStored
from splitroute_common.settings import AgentSettings
from splitroute_schemas import topics


@pytest.fixture
def commits():
    return []


@pytest.fixture
def checkpoints(worker, producer, commits):
    async def commit(positions):
        commits.append((positions, worker.store.read_to))
        return True

    worker.give(b"x")
    producer.unsent += worker.sent
    return Checkpoints([worker.shard], producer, topics.ENGINE_STATE, commit)


def disk_full(*_):
    raise OSError("disk full")


async def test_outputs_come_first_then_states_the_position_the_disk_and_the_group(checkpoints, producer, commits):
    batches = []

    async def note():
        batches.append([record.key for record in producer.unsent])

    producer.before_storing = note
    await checkpoints.save()
    assert batches == [[b"a"], [b"sa", POSITION]]
    assert commits == [({0: 1}, 1)]


@pytest.mark.parametrize("error", [NotStored, asyncio.CancelledError])
@pytest.mark.parametrize(("step", "stored"), [(1, []), (2, [b"a"])])
async def test_nothing_follows_a_write_that_did_not_end(checkpoints, producer, worker, commits, error, step, stored):
    async def fail():
        if producer.acknowledgements == step:
            raise error

    producer.before_storing = fail
    with pytest.raises(error):
        await checkpoints.save()
    worker.give(b"y", key=b"b")
    await checkpoints.save()
    assert [record.key for record in producer.stored] == stored
    assert (worker.store.read_to, commits) == (-1, [])


async def test_a_failed_disk_commits_nothing_and_confirms_no_claim(checkpoints, worker, commits):
    worker.store.write = disk_full
    confirmed = asyncio.create_task(checkpoints.confirm(worker.shard))
    await asyncio.sleep(0)
    with pytest.raises(OSError, match="disk full"):
        await checkpoints.save()
    assert (await confirmed, commits) == (False, [])


async def test_a_claim_is_confirmed_only_by_a_commit_that_the_group_takes(host, worker, producer):
    answers = [False, True]

    async def commit(_):
        assert b"ccall" in [record.key for record in producer.stored]
        return answers.pop(0)

    checkpoints = Checkpoints([worker.shard], producer, topics.ENGINE_STATE, commit)
    host.spawn(checkpoints.run())
    worker.shard.claim(b"call", 0, 1)
    assert await checkpoints.confirm(worker.shard)
    assert answers == []


async def test_a_hand_over_that_fails_stops_the_process_though_aiokafka_swallows_it(host, worker, producer, tmp_path):
    agent = DurableAgent(host, AgentSettings(kafka_bootstrap_servers="", state_dir=tmp_path), worker.job, producer)
    agent._shards[0] = worker.shard
    worker.give(b"x")
    worker.store.write = disk_full
    with pytest.raises(OSError, match="disk full"):
        await agent.hand_over()
    assert host.failed


async def test_only_positions_that_the_group_lacks_are_committed(new_worker, producer):
    workers, commits, answers = [new_worker(), new_worker()], [], [True, False, True, True]
    workers[1].shard.partition = 1

    async def commit(positions):
        commits.append(positions)
        return answers.pop(0)

    checkpoints = Checkpoints([worker.shard for worker in workers], producer, topics.ENGINE_STATE, commit)
    for number in (0, 1, 0, 0):
        workers[number].give(b"x")
        await checkpoints.save()
    assert commits == [{0: 1, 1: 0}, {1: 1}, {0: 2, 1: 1}, {0: 3}]
