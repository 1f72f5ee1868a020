"""The bank's calendar: in IST, closed on Sundays and on second and fourth Saturdays. It knows no holidays."""

from datetime import datetime, timedelta, timezone

IST = timezone(timedelta(hours=5, minutes=30))
SETTLEMENT_HOUR = 9

_SATURDAY, _SUNDAY = 5, 6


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
    if moment.weekday() == _SATURDAY:
        return (moment.day + 6) // 7 not in (2, 4)
    return moment.weekday() != _SUNDAY


def start_of_day(moment: datetime) -> float:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()


def next_settlement_at(now: float) -> float:
    today = in_ist(now).replace(hour=SETTLEMENT_HOUR, minute=0, second=0, microsecond=0)
    still_to_come = is_working_day(today) and today.timestamp() > now
    return (today if still_to_come else add_working_days(today, 1)).timestamp()
