"""Patient waits. The limit only ends a test that would otherwise hang."""

import asyncio
import time

PATIENCE_S = 90


async def eventually(look, holds=bool, patience_s=PATIENCE_S):
    """Awaits `look()` until `holds` is true of its answer, and returns that answer."""
    deadline = time.monotonic() + patience_s
    while not holds(seen := await look()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Still not as expected after {patience_s} s: {str(seen)[:3000]}")
        await asyncio.sleep(0.2)
    return seen
