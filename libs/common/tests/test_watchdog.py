"""A worker that stands still without a reason is stopped."""

import pytest

from splitroute_common.durable.watchdog import STALLED_AFTER_S, Stalled, Standstills, Watchdog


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


def test_a_partition_stands_still_only_while_fetched_input_is_not_applied():
    standstills = Standstills()
    assert standstills.moves(0, 5)
    standstills.fetched(0, position=5, fetched_to=5)  # a repeat, after a seek
    assert standstills.moves(0, 5)
    standstills.fetched(0, position=5, fetched_to=9)
    assert not standstills.moves(0, 5)
    assert standstills.moves(1, 5)
    assert standstills.moves(0, 6)
