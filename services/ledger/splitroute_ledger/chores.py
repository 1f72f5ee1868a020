"""What the ledger's background loops have in common."""

from collections.abc import Awaitable, Callable

from splitroute_common.database import DatabaseUnavailable
from splitroute_common.logs import log


async def work_off(chore: Callable[[], Awaitable[bool]]) -> None:
    """`chore` does a bounded round, and says whether there is more. An outage leaves the rest for the next time."""
    try:
        while await chore():
            pass
    except DatabaseUnavailable as error:
        log.warning("database_unavailable", error=str(error))
