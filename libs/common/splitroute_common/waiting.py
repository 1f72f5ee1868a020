"""A background loop's rest between rounds."""

import asyncio
from contextlib import suppress


async def wait_for(event: asyncio.Event, wait_s_max: float) -> bool:
    """Returns once the event is set or the time is up, and says whether it is set."""
    if not event.is_set():
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_s_max):
                await event.wait()
    return event.is_set()
