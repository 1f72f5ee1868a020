"""A partition whose next input needs a later release."""

from splitroute_common.durable.job import Input
from splitroute_common.durable.timers import RING_AGAIN_MS
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.news import Resume
from splitroute_schemas.releases import LaterRelease


def too_old_for(worker, value):
    apply = worker.job.apply

    def older(shard, state, record):
        if record.value == value:
            raise LaterRelease
        return apply(shard, state, record)

    worker.job.apply = older


def test_it_stands_still_and_the_later_release_goes_on_from_there(worker, new_worker):
    too_old_for(worker, b"new")
    worker.give(b"x", b"new", b"y")
    worker.save()
    assert (worker.shard.awaits_upgrade, worker.shard.next_offset, worker.shard.parked_keys) == (True, 1, 0)
    assert (worker.said(), worker.said(topics.STRAYS)) == ([b"0:x"], [])

    heir = new_worker(worker.changelog)
    heir.give(b"new", b"y")
    assert heir.said() == [b"1:xnew", b"2:xnewy"]


def test_it_goes_on_if_the_input_turns_out_to_be_readable(worker):
    too_old_for(worker, b"new")
    worker.give(b"new")
    del worker.job.apply
    worker.shard.apply([Input(b"a", b"new", 0, 0)], 0)
    assert (worker.shard.awaits_upgrade, worker.said()) == (False, [b"0:new"])


def test_a_resume_applies_nothing_twice_and_leaves_such_an_input_parked(worker):
    too_old_for(worker, b"new")
    worker.give(b"poison", b"x", b"new", encode(Resume(drop_offset=0)))
    assert (worker.said(), worker.shard.parked_keys, worker.shard.next_offset) == ([b"1:x"], 1, 4)


def test_a_timer_whose_state_needs_a_later_release_goes_on_ringing(worker):
    def older(shard, key, now_ms):
        raise LaterRelease

    worker.give(b"timer %d" % (worker.now_ms + 1))
    worker.job.ring = older
    assert worker.wait(1) == []
    del worker.job.ring
    assert worker.wait(RING_AGAIN_MS) == [b"a"]
