"""Counts each address's badly signed requests."""

from collections import OrderedDict

REFUSALS_PER_WINDOW_MAX = 120
WINDOW_S = 60
ADDRESSES_MAX = 10_000


class RefusalLimiter:
    """An address's minute starts at its first refusal. When the table is full, the oldest minute is forgotten."""

    def __init__(self) -> None:
        self._windows: OrderedDict[str, tuple[float, int]] = OrderedDict()

    def count(self, address: str, now_s: float) -> int:
        """Adds a refusal, and returns how many the address has had in its minute."""
        ends_s, refusals = self._windows.get(address, (now_s, 0))
        if now_s >= ends_s:
            ends_s, refusals = now_s + WINDOW_S, 0
            self._windows.pop(address, None)
        self._windows[address] = ends_s, refusals + 1
        if len(self._windows) > ADDRESSES_MAX:
            self._windows.popitem(last=False)
        return refusals + 1
