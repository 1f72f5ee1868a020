"""Cuts a bank's response into requests."""

from collections.abc import Iterator
from itertools import groupby

from splitroute_common.tables.money_rows import Json, plain_reference

ROWS_A_REQUEST = 500


def in_requests(rows: list[Json]) -> Iterator[list[Json]]:
    """Rows with one reference stay together, so that the API sees whether they agree."""

    def reference(row: Json) -> str:
        return plain_reference(row.get("reference", "")) or f" {row['row']}"

    batch: list[Json] = []
    for _, same in groupby(sorted(rows, key=reference), reference):
        batch += same
        if len(batch) >= ROWS_A_REQUEST:
            yield batch
            batch = []
    if batch:
        yield batch
