"""A write is made at most once, and one order's calls are made in turn."""

import asyncio
from types import SimpleNamespace

import pytest

from splitroute_common.clock import now_ms
from splitroute_common.durable.checkpoint import Checkpoints
from splitroute_common.razorpay.caller import CLAIM_KEPT_MS, Caller, CallerSettings, result_of
from splitroute_schemas import topics
from splitroute_schemas.calls import CallResult, Dispatch, FetchRefund, ReverseTransfer
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.operations import LanePause


def reversal(dispatch_id, in_ms=600_000, timeout_ms=600_000):
    dispatch = Dispatch(id=dispatch_id, deadline_ms=now_ms() + in_ms, timeout_ms=timeout_ms)
    return encode(ReverseTransfer(dispatch=dispatch, transfer_id="trf_1", amount_paise=100))


@pytest.fixture
def made():
    return []


@pytest.fixture
def answering():
    answering = asyncio.Event()
    answering.set()
    return answering


@pytest.fixture
def live():
    """Settings that have been read, in which the lanes in `paused` are paused."""
    live = SimpleNamespace(caught_up=asyncio.Event(), paused=set())
    live.get = lambda default: LanePause(lane=default.lane, paused=default.lane in live.paused)
    live.caught_up.set()
    return live


@pytest.fixture
def start(host, producer, new_worker, made, answering, live, tmp_path):
    async def handle(key, call):
        made.append((key, call.dispatch.id))
        await answering.wait()
        return result_of(call)

    def start(changelog=(), replaced=False):
        async def commit(_):
            worker.shard.owned = not replaced
            return not replaced

        settings = CallerSettings(
            kafka_bootstrap_servers="", state_dir=tmp_path, RAZORPAY_KEY_ID="id", RAZORPAY_KEY_SECRET="key"
        )
        caller = Caller(
            host,
            settings,
            producer,
            source=topics.REFUND_COMMANDS,
            changelog=topics.REFUND_AGENT_STATE,
            handlers={ReverseTransfer: handle, FetchRefund: handle},
            live=live,
        )
        worker = new_worker(changelog, caller)
        end_save = worker.shard.end_save
        worker.shard.end_save = lambda changes, *rest: (worker.changelog.extend(changes), end_save(changes, *rest))
        caller._agent.checkpoints = Checkpoints([worker.shard], producer, caller.changelog, commit)
        host.spawn(caller._agent.checkpoints.run())
        return worker

    return start


@pytest.fixture
def outcomes(producer, until):
    def so_far():
        return [record.value for record in producer.stored + producer.unsent if record.topic is topics.INBOX]

    async def outcomes(count):
        await until(lambda: len(so_far()) >= count)
        return [Decoder(CallResult).decode(value).outcome for value in so_far()]

    return outcomes


async def test_a_repeated_write_is_answered_unknown_and_a_repeated_read_is_made(start, outcomes, made):
    read = encode(FetchRefund(dispatch=Dispatch(id=2, deadline_ms=2**62, timeout_ms=600_000), refund_id="rfnd_1"))
    start().give(reversal(1), reversal(1), read, read)
    assert await outcomes(4) == ["done", "unknown", "done", "done"]
    assert made == [("a", 1), ("a", 2), ("a", 2)]


async def test_a_write_that_a_crash_cut_off_is_not_made_again(start, outcomes, made, answering, until):
    answering.clear()
    crashed = start()
    crashed.give(reversal(1))
    await until(lambda: made)
    heir = start(crashed.changelog)
    assert heir.shard.next_offset == 0
    heir.give(reversal(1))
    assert (await outcomes(1), made) == (["unknown"], [("a", 1)])


async def test_a_late_call_is_never_made_and_is_unknown_once_its_claim_may_be_gone(start, outcomes, made):
    start().give(reversal(1, in_ms=-1), reversal(2, in_ms=-CLAIM_KEPT_MS))
    assert (await outcomes(2), made) == (["expired", "unknown"], [])


async def test_a_replaced_member_neither_calls_nor_answers(start, outcomes, made, until):
    worker = start(replaced=True)
    worker.give(reversal(1))
    await until(lambda: not worker.job._queues)
    assert (await outcomes(0), made) == ([], [])


async def test_a_call_that_outlasts_its_timeout_is_unknown(start, outcomes, answering):
    answering.clear()
    start().give(reversal(1, timeout_ms=1))
    assert await outcomes(1) == ["unknown"]


async def test_an_order_waits_for_its_own_calls_and_for_no_others(start, outcomes, made, answering, until):
    answering.clear()
    worker = start()
    worker.give(reversal(1), reversal(2))
    worker.give(reversal(1), key=b"b")
    await until(lambda: ("b", 1) in made)
    assert made == [("a", 1), ("b", 1)]
    answering.set()
    assert (await outcomes(3), made[2:]) == (["done"] * 3, [("a", 2)])


async def test_a_pause_holds_back_its_own_lanes_writes_and_no_read(start, outcomes, made, live, producer):
    read = encode(FetchRefund(dispatch=Dispatch(id=3, deadline_ms=2**62, timeout_ms=600_000), refund_id="rfnd_1"))
    live.paused = {"releases"}
    worker = start()
    worker.give(reversal(1))
    await outcomes(1)
    live.paused = {"refunds"}
    worker.give(reversal(1), reversal(2), read)

    assert await outcomes(4) == ["done", "unknown", "expired", "done"]
    assert made == [("a", 1), ("a", 3)]
    results = [record.value for record in producer.stored + producer.unsent if record.topic is topics.INBOX]
    assert [Decoder(CallResult).decode(value).paused for value in results] == [False, False, True, False]


async def test_nothing_pausable_is_called_before_the_settings_are_read(start, outcomes, made, live):
    live.caught_up.clear()
    start().give(reversal(1, in_ms=50))
    assert (await outcomes(1), made) == (["expired"], [])
