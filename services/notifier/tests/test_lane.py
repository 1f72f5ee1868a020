from contextlib import suppress

import pytest

from splitroute_notifier.channels.base import TryLater
from splitroute_notifier.lane import Lane


@pytest.mark.parametrize(("slow_s", "is_put_off"), [(0, True), (60, False)])
def test_only_a_channel_that_fails_slowly_is_cut_to_one_attempt_at_a_time_until_it_answers(slow_s, is_put_off):
    lane, tried = Lane(slow_s), []
    for _ in range(8):
        with suppress(TryLater), lane.attempt():
            raise TryLater("silence")
    for turn in ("during", "after"):
        with lane.attempt(), suppress(TryLater), lane.attempt():
            tried.append(turn)

    assert tried == (["after"] if is_put_off else ["during", "after"])
