"""The bank's calendar: Monday to Friday in IST, with no holidays."""

from datetime import datetime, timedelta, timezone

IST = timezone(timedelta(hours=5, minutes=30))
_SATURDAY = 5


def in_ist(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, IST)


def add_working_days(moment: datetime, days: int) -> datetime:
    """The same time of day, `days` working days later, or earlier if negative."""
    step = timedelta(days=1 if days > 0 else -1)
    for _ in range(abs(days)):
        moment += step
        while not is_working_day(moment):
            moment += step
    return moment


def is_working_day(moment: datetime) -> bool:
    return moment.weekday() < _SATURDAY
