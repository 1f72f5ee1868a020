"""Ending the rules of a book, in the shape that the API shows and takes."""

from typing import Any

from splitroute_common.typed_times import moment_ms, written_in_ist

Rule = dict[str, Any]


def ended_at(rules: list[Rule], typed: str, now_ms: int) -> list[Rule]:
    """The rules that begin before the typed moment, with none lasting past it. A ValueError is `moment_ms`'s."""
    end_ms = moment_ms(typed, now_ms)
    end = "now" if typed.strip().lower() == "now" else written_in_ist(end_ms)  # the API's clock says when now is
    return [
        rule if rule["to"] and moment_ms(rule["to"], now_ms) <= end_ms else rule | {"to": end}
        for rule in rules
        if moment_ms(rule["from"], now_ms) < end_ms
    ]
