"""One partition's inputs, parking, timers and claims, on real RocksDB and with no broker."""

import pytest

from splitroute_common.durable import timers
from splitroute_common.durable.job import Input
from splitroute_common.durable.timers import RING_AGAIN_MS
from splitroute_common.settings import CannotStart
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.news import Alert, Resume

RESUME = encode(Resume())


def drop(offset):
    return encode(Resume(drop_offset=offset))


def alerts(worker):
    return [Decoder(Alert).decode(value) for value in worker.said(topics.STRAYS)]


def test_a_repeat_and_whatever_lies_past_a_gap_are_not_applied(worker):
    worker.shard.apply([Input(b"a", b"%d" % offset, offset, 0) for offset in (0, 1, 1, 0, 3, 4)], 0)
    assert (worker.shard.state(b"a"), worker.shard.next_offset) == (b"01", 2)

    worker.shard.apply([Input(b"a", b"%d" % offset, offset, 0) for offset in (1, 2, 3)], 0)
    assert worker.said() == [b"0:0", b"1:01", b"2:012", b"3:0123"]


def test_a_fault_stops_only_its_key_until_it_is_resumed_elsewhere(worker, new_worker):
    worker.give(b"x", b"poison", b"y")
    worker.give(b"z", key=b"b")
    worker.save()
    assert worker.said() == [b"0:x", b"3:z"]
    assert [(alert.name, alert.key) for alert in alerts(worker)] == [("input_parked", "a")]

    heir = new_worker(worker.changelog)
    assert heir.shard.parked_keys == 1
    heir.job.mended = True
    heir.give(RESUME, RESUME)
    assert heir.said() == [b"1:xpoison", b"2:xpoisony"]
    assert heir.shard.parked_keys == 0


def test_a_resume_stops_at_the_next_fault_and_keeps_what_is_behind_it(worker):
    worker.give(b"poison", b"x", b"poison", b"y", RESUME)
    assert worker.said() == []
    worker.give(drop(0), b"z")
    assert worker.shard.state(b"a") == b"x"
    worker.give(drop(2))
    assert worker.shard.state(b"a") == b"xyz"


def test_a_drop_that_is_repeated_or_names_another_offset_drops_nothing(worker):
    worker.give(b"poison", b"poison", b"x", drop(2), drop(0), drop(0))
    worker.job.mended = True
    worker.give(RESUME)
    assert worker.shard.state(b"a") == b"poisonx"


def test_a_job_that_does_not_park_reports_a_fault_and_goes_on(worker):
    worker.job.parks = False
    worker.give(b"poison", b"x")
    assert worker.said() == [b"1:x"]
    assert [alert.name for alert in alerts(worker)] == ["input_set_aside"]


@pytest.mark.parametrize("value", [b"grow 1000000", b"shout 1000000", b"timer -1", b"timer %d" % 2**63])
def test_a_step_that_could_not_be_saved_is_parked(worker, value):
    worker.give(b"x", value)
    worker.save()
    assert (worker.shard.state(b"a"), worker.said(), worker.shard.parked_keys) == (b"x", [b"0:x"], 1)


@pytest.mark.parametrize("saved", [False, True])
def test_a_timer_rings_until_it_has_been_applied(worker, saved):
    delay_ms = 60_000 if saved else 500
    worker.give(b"timer %d" % (worker.now_ms + delay_ms))
    if saved:
        worker.save()
    assert [worker.wait(ms) for ms in (delay_ms - 1, 1, 1, RING_AGAIN_MS)] == [[], [b"a"], [], [b"a"]]
    worker.give(b"timer 0")
    assert worker.wait(RING_AGAIN_MS) == []


def test_a_timer_that_rang_rings_again_after_a_restart_or_a_wipe(worker, new_worker):
    worker.give(b"timer %d" % (worker.now_ms + 60_000))
    worker.save()
    assert worker.wait(60_000) == [b"a"]
    worker.restart()
    assert worker.wait(0) == [b"a"]
    assert new_worker(worker.changelog).wait(60_000) == [b"a"]


def test_a_timer_is_silent_while_its_key_is_parked(worker):
    worker.give(b"timer %d" % (worker.now_ms + 500), b"poison")
    worker.save()
    assert worker.wait(60_000) == []
    worker.give(drop(1))
    assert worker.wait(0) == [b"a"]


def test_timers_beyond_the_limit_wait_on_disk_and_all_ring_in_the_end(worker, monkeypatch):
    monkeypatch.setattr(timers, "_RINGING_MAX", 3)
    keys = [b"%d" % n for n in range(10)]
    for key in keys:
        worker.give(b"timer %d" % worker.now_ms, key=key)
    rung = []
    for _ in range(6):
        ringing = worker.wait(1)
        assert len(ringing) <= 3
        for key in ringing:
            worker.give(b"timer 0", key=key)
        rung += ringing
        worker.save()
    assert sorted(rung) == keys


def test_the_saved_position_is_the_oldest_input_still_held(worker):
    worker.give(b"w", b"x", b"y", b"z")
    for offset in (1, 2, 3):
        worker.shard.hold(offset)
    positions = []
    for offset in (2, 1, 3):
        worker.shard.release(offset)
        worker.save()
        positions.append(worker.shard.saved_position)
    assert positions == [1, 3, 4]


def test_a_claim_holds_for_the_next_owner_until_its_time_is_up(worker, new_worker):
    until_ms = worker.now_ms + 5000
    assert [worker.shard.claim(b"call", 0, until_ms) for _ in range(2)] == [True, False]
    worker.save()
    heir = new_worker(worker.changelog)
    for wait_ms, free in ((4999, False), (1, True)):
        heir.wait(wait_ms)
        heir.save()
        assert heir.shard.claim(b"call", 7, until_ms) is free


def test_a_position_from_another_source_topic_is_refused(worker):
    worker.give(b"x")
    worker.save()
    with pytest.raises(CannotStart, match="not the one that the saved state was read from"):
        worker.restart(source_id="another")
