"""Pacing, and a producer whose broker is away."""

import asyncio
import socket

import pytest

from splitroute_common.kafka import pacer
from splitroute_common.kafka.paces import Pace
from splitroute_common.kafka.producer import NotStored, Outgoing, Producer
from splitroute_common.settings import KafkaSettings
from splitroute_schemas import topics


@pytest.fixture
def no_broker():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield KafkaSettings(kafka_bootstrap_servers=f"127.0.0.1:{closed.getsockname()[1]}")


def test_only_a_busy_stream_waits_and_never_beyond_the_limit(clock):
    time = clock(pacer)
    paced = pacer.Pacer(Pace(0.05))
    paced.passed(1)
    assert paced.wait_s() == 0
    paced.passed(100_000)
    time.now += 0.02
    assert paced.wait_s() == pytest.approx(0.03)
    time.now += 60
    paced.passed(1)
    assert paced.wait_s() == 0


def test_a_stream_that_is_behind_does_not_wait_until_it_has_caught_up(clock):
    clock(pacer)
    paced = pacer.Pacer(Pace(0.05))
    paced.passed(100_000, behind=True)
    assert paced.wait_s() == 0
    paced.passed(100_000)
    assert paced.wait_s() == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("sent_at_s", "records", "after_s", "leaves_at_s"),
    [
        (0.01, 1000, 0, 0.125),
        (0.11, 1000, 0, 0.125),
        (0.124, 1000, 0, 0.25),
        (0.05, 1000, 0.02, 0.145),
        (0.01, 40, 0, 0.0625),
        (0.07, 40, 0, 0.125),
    ],
    ids=["early", "late", "woken a little early", "following", "less busy", "less busy, and meeting the rest"],
)
def test_busy_streams_leave_on_the_same_beats_of_the_clock(clock, sent_at_s, records, after_s, leaves_at_s):
    time = clock(pacer)
    paced = pacer.Pacer(Pace(0.125, 100, after_s))
    time.now += sent_at_s
    paced.passed(records)
    assert sent_at_s + paced.wait_s() == pytest.approx(leaves_at_s)


async def test_a_record_times_out_without_stopping_the_process(host, no_broker):
    producer = Producer(host, no_broker, timeout_s=0.1)
    producer.send(Outgoing(topics.INBOX, b"a", b"x"))
    with pytest.raises(NotStored, match="timed out"):
        await producer.acknowledged()
    await asyncio.sleep(0)
    assert not host.failed


async def test_only_a_full_batch_leaves_before_its_beat(host, no_broker, monkeypatch):
    monkeypatch.setattr(pacer.Pacer, "wait_s", lambda _: 3600)
    producer = Producer(host, no_broker, pace=Pace(full_records=3), timeout_s=0.1)
    for _ in range(2):
        for gathered in (1, 2):
            producer.send(Outgoing(topics.INBOX, b"a", b"x"))
            await asyncio.sleep(0.01)
            assert producer.backlog == gathered
        producer.send(Outgoing(topics.INBOX, b"a", b"x"))
        with pytest.raises(NotStored, match="timed out"):
            await asyncio.wait_for(producer.acknowledged(), 30)


async def test_nobody_waits_for_ever_on_a_producer_that_has_stopped(host, no_broker):
    producer = Producer(host, no_broker)
    producer.send(Outgoing(topics.INBOX, b"a", b"x"))
    waiting = asyncio.create_task(producer.acknowledged())
    await asyncio.sleep(0)
    await host._cancel_tasks()
    with pytest.raises(NotStored, match="stopped"):
        await asyncio.wait_for(waiting, 30)
