"""Amounts and times as people in India read them."""

import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal

IST = timezone(timedelta(hours=5, minutes=30), "IST")
# After the last three digits, Indian grouping goes in twos: lakhs, then crores.
_GROUP_END = re.compile(r"(\d)(?=(\d\d)*\d{3}$)")


def rupees(paise: int) -> str:
    """As in ₹1,23,456.78 and -₹0.50."""
    whole, fraction = divmod(abs(paise), 100)
    grouped = _GROUP_END.sub(r"\1,", str(whole))
    return f"{'-' if paise < 0 else ''}₹{grouped}.{fraction:02}"


def decimal_rupees(paise: int) -> Decimal:
    """With two decimals, for JSON or a spreadsheet."""
    return Decimal(paise).scaleb(-2)


def in_ist(at_ms: int) -> datetime:
    return datetime.fromtimestamp(at_ms / 1000, IST)


def ist(at_ms: int, *, seconds: bool = False) -> str:
    """As in 5 Jan 2030, 19:30 IST."""
    moment = in_ist(at_ms)
    return f"{moment.day} {moment:%b %Y, %H:%M}{f':{moment:%S}' if seconds else ''} IST"
