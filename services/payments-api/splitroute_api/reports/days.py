"""Days in IST, as people type them."""

from contextlib import suppress
from datetime import date, datetime

from splitroute_api.refusal import invalid
from splitroute_common.rupees import IST

FIRST_DAY, LAST_DAY = date(2000, 1, 1), date(2099, 12, 31)

# None has both the day and the month as numbers before the year, since those can be read two ways.
_SPELLINGS = ("%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y")


def today() -> date:
    return datetime.now(IST).date()


def day_of(typed: str, field: str) -> date:
    for spelling in _SPELLINGS:
        with suppress(ValueError):
            day = datetime.strptime(typed.strip(), spelling).replace(tzinfo=IST).date()
            if FIRST_DAY <= day <= LAST_DAY:
                return day
    raise invalid(field, f"must be a day from {FIRST_DAY.year} to {LAST_DAY.year}, such as 2030-03-31 or 31 Mar 2030")
