"""How the benchmarks print what they found."""

import statistics
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table

console = Console(highlight=False, width=120)


def table(first: str, *others: str) -> Table:
    made = Table(first, box=box.SIMPLE_HEAD)
    for heading in others:
        made.add_column(heading, justify="right")
    return made


def median_and_tail_ms(seconds: Sequence[float]) -> tuple[str, str]:
    """The tail is the 99th percentile."""
    if not seconds:
        return "", ""
    return f"{1000 * statistics.median(seconds):.1f}", f"{1000 * sorted(seconds)[len(seconds) * 99 // 100]:.1f}"
