from splitroute_ledger.batch import Fetched
from splitroute_ledger.gathering import BUSY_RECORDS, HELD_RECORDS_MAX, HOLD_S_MAX, ActivityGatherer

BUSY = [Fetched("payment-events", 0, offset, 0, b"") for offset in range(BUSY_RECORDS)]
ACTIVITY = [Fetched("activity", 0, offset, 0, b"") for offset in range(HELD_RECORDS_MAX)]
FIRST, SECOND = ACTIVITY[:2]


def test_a_quiet_ledger_stores_activity_at_once():
    assert ActivityGatherer().due([FIRST, BUSY[0]], 0) == [BUSY[0], FIRST]


def test_held_activity_is_released_once_when_the_load_ends():
    gatherer = ActivityGatherer()

    assert [gatherer.due(batch, 0) for batch in ([FIRST, *BUSY], [], [])] == [BUSY, [FIRST], []]


def test_activity_waits_only_so_long_and_keeps_its_order():
    gatherer = ActivityGatherer()

    assert gatherer.due([FIRST, *BUSY], 0) == BUSY
    assert gatherer.due([SECOND, *BUSY], HOLD_S_MAX) == [*BUSY, FIRST, SECOND]
    assert gatherer.due([ACTIVITY[2], *BUSY], HOLD_S_MAX + 1) == BUSY


def test_a_backlog_of_activity_is_not_held():
    assert ActivityGatherer().due(ACTIVITY + BUSY, 0) == BUSY + ACTIVITY
