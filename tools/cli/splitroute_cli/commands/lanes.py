"""Each lane's backlog, and pausing releases or refunds."""

from typing import Any

import click

from splitroute_cli.options import reason_option
from splitroute_cli.reporting import Report, command

_LANE = click.argument("lane", type=click.Choice(["releases", "refunds"], case_sensitive=False))


@command("lanes show")
def show() -> Report:
    """Show each lane's backlog and failures, and what is paused."""
    from splitroute_cli.api import Api
    from splitroute_cli.views import lane_list

    with Api() as api:
        lanes = api.get("/operations/lanes")
    return Report(lanes, [*lane_list(lanes["lanes"]), "", *map(_state, lanes["pauses"])])


@command("lanes pause refunds --reason 'The balance is being topped up'")
@_LANE
@reason_option
def pause(lane: str, reason: str) -> Report:
    """Hold back all releases, or all refunds. Nothing is lost."""
    return _set(lane, reason, paused=True)


@command("lanes resume refunds --reason 'The balance is topped up'")
@_LANE
@reason_option
def resume(lane: str, reason: str) -> Report:
    """End a pause, and do the work that waited."""
    return _set(lane, reason, paused=False)


def _set(lane: str, reason: str, *, paused: bool) -> Report:
    from splitroute_cli.api import Api

    with Api() as api:
        pause = api.put(f"/operations/pauses/{lane}", {"paused": paused, "reason": reason})
    return Report(pause, [_state(pause)])


def _state(pause: dict[str, Any]) -> str:
    from splitroute_common.shown_times import when

    state = f"paused by {pause['by']} since {when(pause['at'])}: {pause['reason']}" if pause["paused"] else "running."
    return f"{pause['lane'].capitalize()} are {state}"


COMMANDS = (click.Group("lanes", [show, pause, resume], help="See backlogs, and pause releases or refunds."),)
