"""The durable agent and the producer on a real broker."""

import asyncio
import contextlib
import itertools
from types import SimpleNamespace

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from splitroute_common.durable import watchdog
from splitroute_common.durable.agent import DurableAgent
from splitroute_common.durable.consumer import Consumer
from splitroute_common.host import Host
from splitroute_common.kafka.config import client_config
from splitroute_common.kafka.producer import RECORD_BYTES_MAX, NotStored, Outgoing, Producer
from splitroute_common.kafka.reader import open_reader
from splitroute_common.settings import AgentSettings, CannotStart
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.news import Resume


@pytest.fixture
def settings(install, tmp_path):
    environment = install(partitions=1)
    return AgentSettings(
        kafka_bootstrap_servers=environment["SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS"],
        topic_prefix=environment["SPLITROUTE_TOPIC_PREFIX"],
        partitions=1,
        state_dir=tmp_path,
        session_timeout_s=6,
    )


@pytest.fixture
async def give(host, settings):
    producer = Producer(host, settings, timeout_s=60)

    async def give(key, *values):
        for value in values:
            producer.send(Outgoing(topics.INBOX, key, value))
        await producer.acknowledged()

    return give


@pytest.fixture
def running(settings, toy, until):
    """Runs the toy job, each time with an empty disk."""
    disks = itertools.count()

    @contextlib.asynccontextmanager
    async def running(**changed):
        host = Host()
        own = settings.model_copy(update={"state_dir": settings.state_dir / str(next(disks)), **changed})
        agent = DurableAgent(host, own, toy, Producer(host, own))

        async def reaches(condition):
            await until(lambda: host.failed or (0 in agent._shards and condition(agent._shards[0])))
            if host.failed:
                raise host._failure
            return agent._shards[0]

        try:
            async with agent.running():
                yield SimpleNamespace(agent=agent, reaches=reaches)
        finally:
            await host._cancel_tasks()

    return running


async def outputs(settings):
    async with open_reader(settings, "test", {"enable.partition.eof": True}) as reader:
        partition = TopicPartition(settings.name_of(topics.PAYMENT_EVENTS), 0, 0)
        await reader.call(lambda: reader.consumer.assign([partition]))
        messages = []
        while not messages or not messages[-1].error():
            messages += await reader.batch()
        return [message.value() for message in messages[:-1]]


async def test_state_and_parked_inputs_survive_a_wipe_and_are_resumed(settings, give, running, toy):
    await give(b"a", b"x", b"poison", b"y")
    await give(b"b", b"p")
    await give(b"c", b"poison ".ljust(RECORD_BYTES_MAX - 40, b"."))
    async with running() as worker:
        await worker.reaches(lambda shard: shard.next_offset == 5)
    assert await outputs(settings) == [b"0:x", b"3:p"]

    toy.mended = True
    await give(b"b", b"q")
    await give(b"a", encode(Resume()))
    async with running() as worker:
        shard = await worker.reaches(lambda shard: shard.next_offset == 7)
    assert await outputs(settings) == [b"0:x", b"3:p", b"5:pq", b"1:xpoison", b"2:xpoisony"]
    assert shard.parked_keys == 1


async def test_a_standby_follows_the_state_and_takes_over_with_it(settings, give, running, until):
    async with contextlib.AsyncExitStack() as first:
        owner = await first.enter_async_context(running(standby_replicas=1))
        await give(b"a", b"x")
        await owner.reaches(lambda shard: shard.saved_position == 1)
        async with running(standby_replicas=1) as standby:
            await until(lambda: standby.agent._open)
            await give(b"a", b"y")
            await give(b"b", b"p", b"delete")
            await owner.reaches(lambda shard: shard.saved_position == 4)
            await until(lambda: standby.agent.recovered_to(0) >= owner.agent.recovered_to(0))
            assert not standby.agent._shards

            await first.aclose()
            await give(b"a", b"z")
            shard = await standby.reaches(lambda shard: shard.next_offset == 5)
            assert (shard.state(b"a"), shard.state(b"b")) == (b"xyz", b"")
    assert await outputs(settings) == [b"0:x", b"1:xy", b"2:p", b"3:", b"4:xyz"]


async def test_input_that_faust_drops_is_fetched_again(give, running):
    async with running() as worker:
        await give(b"a", b"x")
        await worker.reaches(lambda shard: shard.next_offset == 1)
        worker.agent.receive = lambda *_: delattr(worker.agent, "receive")
        await give(b"a", b"y")
        shard = await worker.reaches(lambda shard: shard.next_offset == 2)
        assert shard.state(b"a") == b"xy"


@pytest.mark.parametrize("lost", ["first", "last"])
async def test_a_recovery_that_loses_a_batch_reads_it_again(settings, give, running, monkeypatch, lost):
    """The changelog is several fetches long, and its gaps would pass for compaction."""
    keys = [b"%d" % number for number in range(6)]
    async with running() as worker:
        for count, key in enumerate(keys, 1):
            await give(key, b"x" * 600_000)
            await worker.reaches(lambda shard, count=count: shard.saved_position == count)
    fetch, losses = driver.Consumer._getmany, []

    async def fetch_and_lose_one(consumer, *arguments):
        fetched = await fetch(consumer, *arguments)
        for tp in [tp for tp in fetched if consumer._is_changelog_tp(tp) and not losses]:
            is_last = (await consumer.position(tp)) == consumer.highwater(tp)
            if is_last == (lost == "last"):
                losses.append(fetched.pop(tp))
        return fetched

    monkeypatch.setattr(driver.Consumer, "_getmany", fetch_and_lose_one)
    async with running() as worker:
        shard = await worker.reaches(lambda _: True)
        assert losses
        assert [len(shard.state(key)) for key in keys] == [600_000] * 6


async def test_a_changelogs_end_that_was_learnt_during_a_hand_over_opens_nothing(settings, running, until):
    changelog, known_when_assigned = TP(settings.name_of(topics.ENGINE_STATE), 0), []
    async with running() as worker:
        await worker.reaches(lambda _: True)
        consumer, hand_over = worker.agent._consumer, worker.agent.hand_over
        assigned = consumer._on_partitions_assigned

        async def ask_and_hand_over():
            del worker.agent.hand_over
            await consumer.highwaters(changelog)
            await hand_over()

        async def note(*arguments):
            known_when_assigned.append(consumer.recovered_partitions())
            await assigned(*arguments)

        worker.agent.hand_over, consumer._on_partitions_assigned = ask_and_hand_over, note
        consumer._thread.thread_loop.call_soon_threadsafe(consumer._thread.client._coordinator.request_rejoin)
        await until(lambda: known_when_assigned)
        await worker.reaches(lambda _: True)
    assert known_when_assigned == [None]


async def test_a_log_that_no_longer_holds_the_position_is_refused(settings, give, running):
    await give(b"a", b"x", b"y", b"z")
    admin = AdminClient(client_config(settings))
    (deleted,) = admin.delete_records([TopicPartition(settings.name_of(topics.INBOX), 0, 2)]).values()
    await asyncio.wrap_future(deleted)
    with pytest.raises(CannotStart, match="holds offsets 2 to 3, but the saved position is 0"):
        async with running() as worker:
            await worker.reaches(lambda shard: shard.next_offset > 0)


async def test_another_partition_count_is_refused(running):
    with pytest.raises(CannotStart, match="has 1 partitions, but SPLITROUTE_PARTITIONS is 3"):
        async with running(partitions=3) as worker:
            await worker.reaches(lambda _: True)


async def test_a_recovery_that_never_ends_stops_the_process(running, monkeypatch):
    monkeypatch.setattr(watchdog, "STALLED_AFTER_S", 2)
    monkeypatch.setattr(Consumer, "recovered_partitions", lambda _: None)
    with pytest.raises(watchdog.Stalled):
        async with running() as worker:
            await worker.reaches(lambda _: True)


async def test_input_that_is_fetched_and_never_applied_stops_the_process(give, running, monkeypatch):
    with pytest.raises(watchdog.Stalled):  # noqa: PT012
        async with running() as worker:
            await worker.reaches(lambda _: True)
            worker.agent.receive = lambda *_: None
            await give(b"a", b"x")
            monkeypatch.setattr(watchdog, "STALLED_AFTER_S", 2)
            await worker.reaches(lambda _: False)


async def test_a_static_member_is_replaced_without_a_rebalance_and_then_confirms_no_claim(running, monkeypatch):
    async def heartbeat_that_never_arrives():
        return True

    static = {"group_instance_id": "engine-0", "session_timeout_s": 60}
    async with running(**static) as old:
        shard = await old.reaches(lambda _: True)
        shard.claim(b"first", 0, 2**62)
        assert await old.agent.checkpoints.confirm(shard)
        coordinator = old.agent._consumer._thread.client._coordinator
        generation = coordinator.generation
        coordinator._do_heartbeat = heartbeat_that_never_arrives

        monkeypatch.setattr("socket.gethostname", lambda: "another-host")
        async with running(**static) as new:
            successor = await new.reaches(lambda _: True)
            assert new.agent._consumer._generation == generation
            assert not successor.claim(b"first", 0, 2**62)
            assert shard.owned
            shard.claim(b"second", 0, 2**62)
            assert not await old.agent.checkpoints.confirm(shard)


async def test_a_member_that_the_group_has_dropped_confirms_no_claim(settings, running):
    async def members():
        (described,) = admin.describe_consumer_groups([f"{settings.topic_prefix}.split-engine"]).values()
        return (await asyncio.wrap_future(described)).members

    async def heartbeat_that_never_arrives():
        return True

    admin = AdminClient(client_config(settings))
    async with running() as worker:
        shard = await worker.reaches(lambda _: True)
        shard.claim(b"first", 0, 2**62)
        assert await worker.agent.checkpoints.confirm(shard)

        coordinator = worker.agent._consumer._thread.client._coordinator
        coordinator._do_heartbeat = heartbeat_that_never_arrives
        while await members():  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        del coordinator._do_heartbeat
        assert shard.owned
        shard.claim(b"second", 0, 2**62)
        assert not await worker.agent.checkpoints.confirm(shard)

        # The partition is opened again, and polling it counts as progress though there is nothing to read.
        await worker.reaches(lambda reopened: reopened is not shard)
        worker.agent._watchdog._still_s = 100
        await worker.reaches(lambda _: worker.agent._watchdog._still_s < 100)


async def test_keys_go_to_the_partitions_that_java_chooses(host, settings):
    # The hashes are those in Kafka's own test of murmur2.
    hashes = {b"21": -973932308, b"foobar": -790332482, b"a-little-bit-long-string": -985981536, b"abc": 479470107}
    wide = settings.model_copy(update={"topic_prefix": settings.topic_prefix + "-wide"})
    admin = AdminClient(client_config(wide))
    (created,) = admin.create_topics([NewTopic(wide.name_of(topics.INBOX), 7, 1)]).values()
    await asyncio.wrap_future(created)
    producer = Producer(host, wide)
    for key in hashes:
        producer.send(Outgoing(topics.INBOX, key, b""))
    await producer.acknowledged()

    found = {}
    async with open_reader(wide, "test", {}) as reader:
        await reader.call(
            lambda: reader.consumer.assign([TopicPartition(wide.name_of(topics.INBOX), p, 0) for p in range(7)])
        )
        while len(found) < len(hashes):
            found |= {message.key(): message.partition() for message in await reader.batch()}
    assert found == {key: (value & 0x7FFFFFFF) % 7 for key, value in hashes.items()}


async def test_a_refused_record_stops_the_process_and_nothing_follows_it(host, settings, until):
    producer = Producer(host, settings)
    producer.send(Outgoing(topics.PAYMENT_EVENTS, b"a", bytes(2 * RECORD_BYTES_MAX)))
    producer.send(Outgoing(topics.PAYMENT_EVENTS, b"a", b"later"))
    with pytest.raises(NotStored):
        await producer.acknowledged()
    await until(lambda: host.failed)
    assert await outputs(settings) == []
