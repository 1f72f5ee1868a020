"""The only rounding of money. Half a paisa goes up."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

MILLION = 1_000_000


def portion(paise: int, parts: int, of: int = MILLION) -> int:
    return (2 * paise * parts + of) // (2 * of)


def apportion(paise: int, weights: Sequence[int]) -> list[int]:
    """Rounds the running total, so the portions add up exactly and each is within a paisa of its true value."""
    bounds = [portion(paise, reached, sum(weights)) for reached in accumulate(weights, initial=0)]
    return [after - before for before, after in pairwise(bounds)]
