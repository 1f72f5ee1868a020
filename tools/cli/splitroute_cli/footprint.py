"""Keeps a service's process small."""

import ctypes
import platform
import sys

# structlog and Faust import these if they are installed, for colours and a codec that no service uses.
_UNUSED_MODULES = ("rich", "yaml")

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def keep_small() -> None:
    """Call it before the service is imported, and before any thread has started."""
    for name in _UNUSED_MODULES:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        # Each of some twenty threads would keep the most that it had ever needed.
        mallopt(_M_ARENA_MAX, 1)
        # The buffers of every fetch would be handed back to the kernel, and faulted in again page by page.
        mallopt(_M_MMAP_THRESHOLD, 4 << 20)
        mallopt(_M_TRIM_THRESHOLD, 8 << 20)
