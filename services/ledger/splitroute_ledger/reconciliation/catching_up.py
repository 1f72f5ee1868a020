"""A run must wait for books that are behind, as after a restore.

It would take the payments that they lack for another system's, and book the settlements without them.
"""

import time
from collections.abc import Awaitable, Callable, Sequence

from confluent_kafka import KafkaException

from splitroute_common.database import Database
from splitroute_common.logs import log
from splitroute_schemas import topics

LAG_S_MAX = 60

_ANY_BEHIND = """
SELECT FROM unnest($2::bigint[]) WITH ORDINALITY AS ends (end_offset, place)
WHERE end_offset > coalesce((SELECT next_offset FROM positions WHERE topic = $1 AND partition = place - 1), 0) LIMIT 1
"""


class CatchingUp:
    """`read_ends` gives the end offset of each partition of the events. Under load the ledger is never quite there."""

    def __init__(
        self, read_ends: Callable[[], Awaitable[Sequence[int]]], clock_s: Callable[[], float] = time.monotonic
    ) -> None:
        self._read_ends = read_ends
        self._clock_s = clock_s
        self._ends: Sequence[int] = ()
        self._read_at_s = 0.0

    async def is_done(self, database: Database) -> bool:
        """Whether every replica has stored what Kafka held when it was last asked, which was recently."""
        if not self._ends or self._clock_s() - self._read_at_s > LAG_S_MAX:
            if self._ends:
                log.warning("reconciliation_waits", why="the ledger is behind")
            try:
                self._ends, self._read_at_s = await self._read_ends(), self._clock_s()
            except KafkaException as error:
                log.warning("reconciliation_waits", why=str(error))
                return False
        if await database.fetch(_ANY_BEHIND, topics.PAYMENT_EVENTS.name, self._ends):
            return False
        self._ends = ()
        return True
