"""Keeps a service's process small and cheap."""

import ctypes
import os
import platform
import sys
from contextlib import suppress

# structlog and Faust import these if they are installed, for colours and a codec that no service uses.
_UNUSED_MODULES = ("rich", "yaml")

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def leave_out_unused_modules() -> None:
    """Call it before the service is imported."""
    for name in _UNUSED_MODULES:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def tune_for_batches() -> None:
    """Call it before any thread has started."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        # Each of some twenty threads would keep the most that it had ever needed.
        mallopt(_M_ARENA_MAX, 1)
        # The buffers of every fetch would be handed back to the kernel, and faulted in again page by page.
        mallopt(_M_MMAP_THRESHOLD, 4 << 20)
        mallopt(_M_TRIM_THRESHOLD, 8 << 20)
    # On busy cores, a thread that is woken would otherwise cut into another's batch and empty its caches.
    if sys.platform == "linux":
        with suppress(OSError):  # a sandbox may not allow it
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
