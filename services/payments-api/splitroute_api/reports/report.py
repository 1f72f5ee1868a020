"""What a report is: a query, its columns, and the order of its rows."""

import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, Literal

from splitroute_api.http.paging import AS_NEEDED

Kind = Literal["text", "count", "money", "day", "time"]
Rows = Sequence[Sequence[Any]]
Batches = AsyncIterator[Rows]

_SQL_TYPES = {date: "date", datetime: "timestamptz", str: "text", int: "bigint"}
_BEFORE_ALL = {date: date.min, datetime: datetime.fromtimestamp(0, UTC), str: "", int: 0}


@dataclass(frozen=True)
class Period:
    first: date
    last: date


@dataclass(frozen=True)
class Report:
    """`query` takes the first and the last posting day as $1 and $2. Money is in paise.

    `order` names columns of the query that together are unique, and gives their types. A page starts after them.
    So that it reads no more than a page needs, a query has each of those values as `@name`, and the limit as `@rows`.
    `carried` are amounts of the row before, which it has in the same way. They begin at zero.
    `page_query` gives the same rows, where what is quick for a page would be slow for a file.
    With `regroup`, it is what that makes of the query's rows that has the `columns`, and there is one page.
    """

    name: str
    query: str
    columns: Mapping[str, Kind]
    order: Mapping[str, type]
    carried: Sequence[str] = ()
    page_query: str = ""
    regroup: Callable[[Batches], Batches] | None = None

    @property
    def cursor(self) -> Mapping[str, type]:
        return {**self.order, **dict.fromkeys(self.carried, int)}

    def statement(
        self, period: Period, arguments: Sequence[object] = (), after: Sequence[object] = (), limit: int | None = None
    ) -> tuple[str, Sequence[object]]:
        """The SQL and its values. With a limit, each row ends with the values of `cursor`."""
        values, order = (period.first, period.last, *arguments), ", ".join(f'report."{name}"' for name in self.order)
        if self.regroup:
            return f"SELECT * FROM ({self.query}) report ORDER BY {order}", values
        numbered = enumerate(self.cursor.items(), len(values) + 1)
        marks = {name: f"${number}::{_SQL_TYPES[kind]}" for number, (name, kind) in numbered}
        marks["rows"] = f"(SELECT {limit})" if limit else "ALL"
        start = ", ".join(marks[name] for name in self.order)
        query = re.sub(r"@(\w+)", lambda mark: marks[mark[1]], (limit and self.page_query) or self.query)
        shown = [
            f'"{name}"::bigint' if self.columns.get(name) in ("money", "count") else f'"{name}"'
            for name in (*self.columns, *(self.cursor if limit else ()))
        ]
        statement = f"""
            SELECT {", ".join(shown)} FROM ({query}) report WHERE ({order}) > ({start})
            ORDER BY {order} LIMIT {marks["rows"]}
        """
        return statement, (*values, *(after or (_BEFORE_ALL[kind] for kind in self.cursor.values())))

    def names(self, money_unit: str) -> list[str]:
        return [f"{name}_{money_unit}" if kind == "money" else name for name, kind in self.columns.items()]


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


def postings_of_a_page(wanted: str, *, each_day: bool = False) -> str:
    """SQL for the postings of a page's orders, in a report that goes by the first `wanted` posting of each.

    With `each_day`, an order has a row for each day.
    """
    return f"""(
        SELECT own.* FROM (
            SELECT day, key FROM (
                SELECT * FROM postings WHERE day BETWEEN $1 AND $2 AND (day, at, key) > (@day, @at, @order_id)
                ORDER BY day, at, key {AS_NEEDED}
            ) first
            WHERE {wanted} AND NOT EXISTS (
                SELECT FROM (SELECT * FROM postings WHERE key = first.key OFFSET 0) earlier
                WHERE day >= {"first.day" if each_day else "$1"} AND {wanted}
                    AND (day, at, sequence, line) < (first.day, first.at, first.sequence, first.line)
                OFFSET 0
            )
            ORDER BY day, at, key LIMIT @rows
        ) page, LATERAL (SELECT * FROM postings WHERE key = page.key OFFSET 0) own
        {"WHERE own.day = page.day" if each_day else ""}
    ) postings"""
