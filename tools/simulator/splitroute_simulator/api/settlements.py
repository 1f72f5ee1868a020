"""Reading the platform's own settlements and their report."""

import calendar
import re
from bisect import bisect_left
from datetime import datetime

from splitroute_simulator import report, shapes
from splitroute_simulator.api.call import Call
from splitroute_simulator.api.paging import count_and_skip, page
from splitroute_simulator.protocol import Json, Refusal
from splitroute_simulator.working_days import IST
from splitroute_simulator.world import DAY_S, World

REPORT_COUNT_MAX = 1000


def fetch(world: World, call: Call) -> Json:
    return shapes.settlement(world.state.settlements.find(call.ids[0]))


def list_all(world: World, call: Call) -> Json:
    return page(world, call, world.state.settlements, world.state.settlements.ids, shapes.settlement)


def list_report_rows(world: World, call: Call) -> Json:
    """The rows of the settlements processed on an IST day or in a month, oldest first."""
    period = _period(call)
    count, skip = count_and_skip(call, REPORT_COUNT_MAX)
    table = world.state.settlements
    first, end = (bisect_left(table.ids, bound, key=lambda id_: table[id_].created_at) for bound in period)
    rows: list[Json] = []
    for settlement_id in table.ids[first:end]:
        settlement = table[settlement_id]
        if settlement.status == "processed" and settlement.created_at <= world.now - world.switches.list_lag_s:
            movements = settlement.movements[skip : skip + count - len(rows)]
            rows += (report.row(world, settlement, movement) for movement in movements)
            skip = max(skip - len(settlement.movements), 0)
    return shapes.collection(rows)


def _period(call: Call) -> tuple[float, float]:
    year = _number(call, "year", r"[1-9][0-9]{3}", "The year must be 4 digits.")
    month = _number(call, "month", r"0?[1-9]|1[0-2]", "The month is not a valid month.")
    first_day, days = 1, calendar.monthrange(year, month)[1]
    if call.parameter("day") is not None:
        first_day = _number(call, "day", r"[0-9]{1,2}", "The day must be between 1 and 2 digits.")
        if not 1 <= first_day <= days:
            raise Refusal("The day is not a valid day.", field="day")
        days = 1
    start = datetime(year, month, first_day, tzinfo=IST).timestamp()
    return start, start + days * DAY_S


def _number(call: Call, name: str, pattern: str, complaint: str) -> int:
    text = call.parameter(name)
    if text is None:
        raise Refusal(f"The {name} field is required.", field=name)
    if not re.fullmatch(pattern, text):
        raise Refusal(complaint, field=name)
    return int(text)
