"""A bar chart as shapes in a box 100 units square. Its labels are HTML, so that they keep their size."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

_GAP = 0.24
_LEAST_HEIGHT = 1.0


class Bar(NamedTuple):
    x: float
    width: float
    height: float


class Chart(NamedTuple):
    """`scale` has the values of the top, middle and bottom lines."""

    bars: list[Bar]
    scale: tuple[int, int, int]


def chart_of(values: Sequence[int], unit: int = 1) -> Chart:
    """Each line of the scale is a round number of `unit`s."""
    halves = (unit * step * 10**power for power in count() for step in (1, 2, 3, 4, 5))
    half = next(half for half in halves if 2 * half >= max(values))
    slot = 100 / len(values)
    bars = []
    for place, value in enumerate(values):
        height = max(_LEAST_HEIGHT, 50 * value / half) if value > 0 else 0
        bars.append(Bar(round(slot * (place + _GAP / 2), 3), round(slot * (1 - _GAP), 3), round(height, 2)))
    return Chart(bars, (2 * half, half, 0))
