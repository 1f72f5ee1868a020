"""Holds activity back while the ledger is busy, so that an order's entries share a few rows."""

from collections.abc import Sequence

from splitroute_ledger.batch import Fetched
from splitroute_schemas import topics

BUSY_RECORDS = 30
HOLD_S_MAX = 3
HELD_RECORDS_MAX = 500


class ActivityGatherer:
    """A held record's position is not saved, so whatever is lost here is read again."""

    def __init__(self) -> None:
        self._held: list[Fetched] = []
        self._released_at_s = 0.0

    def due(self, records: Sequence[Fetched], now_s: float) -> list[Fetched]:
        """What is to be stored now. Call it with an empty batch too."""
        self._held += (record for record in records if record.topic == topics.ACTIVITY.name)
        others = [record for record in records if record.topic != topics.ACTIVITY.name]
        has_room = len(self._held) < HELD_RECORDS_MAX and now_s - self._released_at_s < HOLD_S_MAX
        if has_room and len(others) >= BUSY_RECORDS:
            return others
        held, self._held, self._released_at_s = self._held, [], now_s
        # Last, so that an alert is stored before what clears it, even if the batch is halved.
        return others + held
