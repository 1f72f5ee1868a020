"""What a report is: a query, its columns, and the order of its rows."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

Kind = Literal["text", "count", "money", "day", "time"]
Rows = Sequence[Sequence[Any]]
Batches = AsyncIterator[Rows]

# To begin a report's query. It gives the parameters their types, even if the query has no use for one.
PERIOD = "WITH period AS (SELECT $1::date, $2::date)"


@dataclass(frozen=True)
class Report:
    """`query` takes the first and the last posting day as $1 and $2. Money is in paise.

    `order` names columns of the query that together are unique, and gives their types. A page starts after them.
    With `regroup`, it is what that makes of the query's rows that has the `columns`, and there is one page.
    """

    name: str
    query: str
    columns: Mapping[str, Kind]
    order: Mapping[str, type]
    regroup: Callable[[Batches], Batches] | None = None

    def statement(self, after_parameter: int | None = None, limit: int | None = None) -> str:
        """A page has the values of `order` at the end of each row."""
        order = ", ".join(f'"{name}"' for name in self.order)
        if self.regroup:
            return f"SELECT * FROM ({self.query}) report ORDER BY {order}"
        shown = ", ".join(
            f'"{name}"::bigint' if kind in ("money", "count") else f'"{name}"' for name, kind in self.columns.items()
        )
        start = ", ".join(f"${after_parameter + n}" for n in range(len(self.order))) if after_parameter else ""
        return f"""
            SELECT {shown} {f", {order}" if limit else ""} FROM ({self.query}) report
            {f"WHERE ({order}) > ({start})" if start else ""}
            ORDER BY {", ".join(f'report."{name}"' for name in self.order)} {f"LIMIT {limit}" if limit else ""}
        """

    def names(self, money_unit: str) -> list[str]:
        return [f"{name}_{money_unit}" if kind == "money" else name for name, kind in self.columns.items()]


@dataclass(frozen=True)
class Period:
    first: date
    last: date


def money(*names: str) -> dict[str, Kind]:
    return dict.fromkeys(names, "money")


def credited(account: str) -> str:
    """SQL for what a group of postings has credited to the account."""
    return f"coalesce(-sum(amount_paise) FILTER (WHERE account = '{account}'), 0)"


def one_row(table: str, condition: str, alias: str) -> str:
    """SQL that joins a row by its key. `OFFSET 0` keeps it a look-up, so that no plan reads the whole table."""
    return f"LEFT JOIN LATERAL (SELECT * FROM {table} WHERE {condition} OFFSET 0) {alias} ON true"


def snapshot_of(key: str) -> str:
    """SQL that reads a snapshot as `shown`, parsed once. jsonb cannot hold a NUL."""
    return rf"SELECT replace(snapshot, '\u0000', '\ufffd')::jsonb AS shown FROM snapshots WHERE key = {key} OFFSET 0"
