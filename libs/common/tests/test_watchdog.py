"""A worker that stands still without a reason is stopped."""

import pytest

from splitroute_common.durable.watchdog import STALLED_AFTER_S, Stalled, Watchdog


def test_only_an_unbroken_and_unexcused_standstill_is_a_stall():
    excused = True
    watchdog = Watchdog("toy", lambda: excused)

    def wait(seconds):
        for _ in range(seconds):
            watchdog.second_passed()

    wait(2 * STALLED_AFTER_S)
    excused = False
    wait(STALLED_AFTER_S)
    watchdog.progressed()
    wait(STALLED_AFTER_S)
    with pytest.raises(Stalled):
        wait(1)
