"""A day or a time as people in India type it, with the year first so that it cannot be misread."""

import re
from datetime import date, datetime, time, timedelta

from splitroute_common.clock import ms_of
from splitroute_common.rupees import IST, in_ist

_ISO = re.compile(r"20[0-9]{2}-[0-9]{2}-[0-9]{2}(?P<time>[ T].+)?")
_RULE = "must be now, a day such as 2030-04-01, or a time such as 2030-04-01 18:30"


def moment_ms(typed: str, now_ms: int, *, is_end: bool = False) -> int:
    """A time with no zone is in IST. As an end, a day is included. A ValueError's message follows the field's name."""
    if (text := typed.strip().upper()) == "NOW":
        return now_ms
    if (written := _ISO.fullmatch(text)) is None:
        raise ValueError(_RULE)
    try:
        if written["time"]:
            moment = datetime.fromisoformat(text.removesuffix("IST").strip())
        else:
            moment = datetime.combine(date.fromisoformat(text) + timedelta(days=is_end), time())
    except ValueError:
        raise ValueError(_RULE) from None
    return ms_of(moment.replace(tzinfo=moment.tzinfo or IST))


def written_in_ist(at_ms: int) -> str:
    return in_ist(at_ms).isoformat(timespec="milliseconds" if at_ms % 1000 else "seconds")
