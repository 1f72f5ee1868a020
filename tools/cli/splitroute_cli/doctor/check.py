"""The result of one check."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    name: str
    status: Literal["ok", "warning", "failed", "skipped"]
    found: str
    advice: str = ""
