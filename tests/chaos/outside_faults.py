"""What is done to Kafka, PostgreSQL and Razorpay."""

import asyncio
import signal

from confluent_kafka.admin import AdminClient

from chaos.installation import patiently
from integration import judge
from integration.kafka import write_record
from splitroute_schemas import topics

INPUT_TOPICS = {topic.name: topic for topic in topics.ALL if topic.readers and not topic.name.endswith("-state")}

_RAZORPAY_AWAY_S = 125
_RAZORPAY_SILENT_S = 20
_ORDERS_WITHOUT_POSTGRES = 5


async def kill_broker(run, number, dice):
    """Returns once every replica is in sync again, so that no two brokers are ever behind."""
    brokers = run.installation.brokers
    victim = brokers[int(number) - 1]
    victim.process.signal(signal.SIGKILL)
    await asyncio.sleep(dice.uniform(2, 12))  # on either side of the broker's session
    await asyncio.to_thread(victim.start)
    admin = AdminClient({"bootstrap.servers": victim.bootstrap_servers, "log_level": 0})

    async def partitions_behind():
        found = (await asyncio.to_thread(admin.list_topics, timeout=30)).topics.values()
        return sum(len(partition.isrs) < len(brokers) for topic in found for partition in topic.partitions.values())

    await patiently(partitions_behind, lambda count: count == 0)


async def stop_postgres(run, _, dice):
    """It stays down until orders placed since have been picked up, delivered and released, and others refunded."""
    async with run.installation.postgres_turn:
        return await _work_without_postgres(run, dice)


async def _work_without_postgres(run, dice):
    postgres, stories = run.installation.postgres, run.load.stories
    postgres.process.signal(dice.choice((signal.SIGINT, signal.SIGQUIT)))  # a shutdown, or as good as a crash
    await asyncio.to_thread(postgres.process.wait, 60)
    assert not postgres.process.running, "PostgreSQL did not stop"
    first = len(stories)

    def by_ending(ended):
        refunded = sum(story.rejected for story in ended)
        return {"delivered and released": len(ended) - refunded, "refunded": refunded}

    def enough(counts):
        return min(counts.values()) >= _ORDERS_WITHOUT_POSTGRES

    async def finished():
        ended = [story for story in stories[first:] if story.ended]
        if not enough(by_ending(ended)):
            return by_ending(ended)
        wrong = judge.wrong_orders(ended, run.accounts, await run.client.records())
        return by_ending([story for story in ended if story.id not in wrong])

    try:
        await asyncio.sleep(10)
        counts = await patiently(finished, enough, every_s=8)
    finally:
        await asyncio.to_thread(postgres.start)
    return "meanwhile " + ", ".join(f"{count} {ending}" for ending, count in counts.items())


async def take_razorpay_away(run, _, dice):
    await run.set_gateway_fault("unavailable", rate=1)
    try:
        await asyncio.sleep(_RAZORPAY_AWAY_S)
    finally:
        await run.lose_some_replies()


async def silence_razorpay(run, _, dice):
    """The calls that reach it meanwhile are carried out long after their callers gave up."""
    run.cluster.simulator.signal(signal.SIGSTOP)
    try:
        await asyncio.sleep(_RAZORPAY_SILENT_S)
    finally:
        run.cluster.simulator.signal(signal.SIGCONT)


async def write_unreadable(run, name, dice):
    """Under a living order's key, except where that would rightly stop the order or replace a record."""
    topic = INPUT_TOPICS[name]
    own_key = topic is topics.INBOX or topic.config["cleanup.policy"] == "compact"
    key = f"unreadable-{dice.getrandbits(32):x}" if own_key else run.load.stories[-1].id
    partition, offset = await asyncio.to_thread(write_record, run.cluster.settings, topic, key, dice.randbytes(40))
    run.unreadable.append((topic, key, partition, offset))
