"""Patient waits. The limit only ends a test that would otherwise hang."""

import asyncio
import time

PATIENCE_S = 90


async def eventually(look, holds=bool, patience_s=PATIENCE_S, pause_s=lambda waited_s: 0.2):
    """Awaits `look()` until `holds` is true of its answer, and returns that answer."""
    began = time.monotonic()
    while not holds(seen := await look()):
        if (waited_s := time.monotonic() - began) > patience_s:
            raise AssertionError(f"Still not as expected after {patience_s} s: {str(seen)[:3000]}")
        await asyncio.sleep(pause_s(waited_s))
    return seen
