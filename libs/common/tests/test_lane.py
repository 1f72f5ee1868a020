"""The limits on calls to Razorpay."""

import pytest

from splitroute_common.razorpay import lane as lane_module
from splitroute_common.razorpay.errors import Deferred, Refused
from splitroute_common.razorpay.lane import FAILURES_BEFORE_PAUSE, Lane


@pytest.fixture
def time(clock):
    return clock(lane_module)


async def turns(lane):
    """How many calls may begin while the clock stands still, up to 50."""
    count = 0
    while count < 50 and await lane.enter(0.01):
        lane.leave()
        count += 1
    return count


async def test_no_more_calls_run_at_once_than_the_limit(time):
    lane = Lane(2, 1000, print)
    assert [await lane.enter(0.01) for _ in range(3)] == [True, True, False]
    lane.leave()
    assert await lane.enter(0.01)


async def test_a_quiet_time_earns_only_a_short_burst(time):
    lane = Lane(1, 64, print)
    assert await turns(lane) == 7
    time.now += 3600
    assert await turns(lane) == 7


async def test_an_outage_is_reported_once_and_probed_until_a_call_works(time):
    reported = []
    lane = Lane(1, 1000, reported.append)
    for _ in range(FAILURES_BEFORE_PAUSE):
        lane.report(Refused("no"))
    assert not lane.paused
    for _ in range(FAILURES_BEFORE_PAUSE + 5):
        lane.report(Deferred("down", outage=True))
    assert (len(reported), await turns(lane)) == (1, 1)
    time.now += 1
    assert await turns(lane) == 1
    lane.report(None)
    assert await turns(lane) == 50


async def test_retry_after_is_obeyed(time):
    lane = Lane(1, 1000, print)
    lane.report(Deferred("throttled", outage=True, retry_after_s=5))
    time.now += 4.5
    assert await turns(lane) == 0
    time.now += 1
    assert await turns(lane) == 50


@pytest.mark.parametrize(("past_timeout_s", "is_outage"), [(0.01, True), (2, False)], ids=["on time", "frozen"])
def test_calls_that_time_out_while_we_are_frozen_are_no_outage(past_timeout_s, is_outage):
    reported = []
    lane = Lane(1, 1000, reported.append)
    for _ in range(20):
        lane.report(Deferred("no answer", outage=True), past_timeout_s)
    assert (lane.paused, len(reported)) == (is_outage, int(is_outage))
