"""What was typed into a form, and reading amounts and times as people type them."""

import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from splitroute_common.rupees import IST
from splitroute_common.typed_rupees import paise_of
from splitroute_console.web.api import Refused, invalid

# A bank's export may mean these, but from a keyboard "12,50" and "1 000" are as likely to be slips.
_DOUBTFUL = re.compile(r",\d\d?\D*$|\d\s+\d")


@dataclass(frozen=True)
class Form:
    """One form of a page. Only the one that was posted and refused has `typed` and `refusal`."""

    action: str
    csrf: str
    typed: Mapping[str, str]
    refusal: Refused | None

    def id_of(self, name: str) -> str:
        return f"f{zlib.crc32(self.action.partition('?')[0].encode()):x}-{name}"

    def problem(self, name: str) -> str | None:
        return self.refusal.message if self.refusal and self.refusal.field == name else None


def paise(typed: str, field: str) -> int:
    with suppress(ValueError):
        if (amount := paise_of(typed)) >= 0 and not _DOUBTFUL.search(typed):
            return amount
    raise invalid(field, "Type an amount in rupees with at most two decimals, such as 1,250.50")


def whole_number(typed: str, field: str) -> int:
    if not re.fullmatch(r"\d{1,9}", typed.strip()):
        raise invalid(field, "Type a whole number")
    return int(typed)


def number(typed: str, field: str) -> float:
    """Never for money."""
    if not re.fullmatch(r"\d{1,9}(\.\d{1,9})?", typed.strip()):
        raise invalid(field, "Type a number, such as 5 or 2.5")
    return float(typed)


def moment(typed: str, field: str) -> str:
    """In RFC 3339. A time with no zone is in IST, as every time on a page is."""
    try:
        at = datetime.fromisoformat(typed.strip())
    except ValueError:
        raise invalid(field, "Type a date and time such as 2030-01-31 19:30") from None
    return at.replace(tzinfo=at.tzinfo or IST).isoformat()
