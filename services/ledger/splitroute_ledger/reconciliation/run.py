"""What the steps of one run share. Its working tables are temporary, so a run that is cut short leaves nothing."""

import itertools
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import asyncpg

from splitroute_common.kafka.producer import Outgoing
from splitroute_ledger.reconciliation.gateway import DAY_S, Gateway, Sleep
from splitroute_ledger.reconciliation.settings import ReconciliationSettings

# The engine forgets a settled order after this long.
HORIZON_S = 200 * DAY_S
# Between looks at whether the engine and the ledger have caught up with what was sent.
PAUSES_S = (0.25, 0.5, 1, 2, 4, 8, 15)

_BATCH_ROWS = 500
_cursor_numbers = itertools.count()


@dataclass(frozen=True)
class Outside:
    """`send` returns once Kafka has the records."""

    send: Callable[[Sequence[Outgoing]], Awaitable[None]]
    now_ms: Callable[[], int]
    sleep: Sleep


@dataclass
class Run:
    """It reads what was created from `from_s` to `to_s`. The books begin at `origin_s`."""

    id: int
    db: asyncpg.Connection
    gateway: Gateway
    outside: Outside
    settings: ReconciliationSettings
    origin_s: int
    from_s: int
    to_s: int
    counts: Counter[str] = field(default_factory=Counter)
    step: str = ""

    @property
    def now_s(self) -> int:
        return self.outside.now_ms() // 1000

    @property
    def horizon_s(self) -> int:
        return min(self.from_s, max(self.origin_s, self.to_s - HORIZON_S))

    def is_recent(self, at_s: int) -> bool:
        """Whether a difference from then may be only one side being ahead of the other."""
        return at_s > self.now_s - self.settings.reconcile_grace_seconds

    async def count(self, query: str, *arguments: Any) -> None:
        for name, count in await self.db.fetch(query, *arguments):
            self.counts[name] += count

    async def batches(self, query: str, *arguments: Any) -> AsyncIterator[list[asyncpg.Record]]:
        """The answer waits in PostgreSQL, with no transaction open."""
        cursor = f"batches_{next(_cursor_numbers)}"
        await self.db.execute(f"DECLARE {cursor} NO SCROLL CURSOR WITH HOLD FOR {query}", *arguments)
        while rows := await self.db.fetch(f"FETCH {_BATCH_ROWS} FROM {cursor}"):
            yield rows
        await self.db.execute(f"CLOSE {cursor}")
