"""Whether, and how soon, restaurants must answer an order."""

import json
from collections.abc import Iterator
from typing import Any

import click

from splitroute_cli.output import counted
from splitroute_cli.reporting import Report, command


@command(
    "configure-restaurant-model --status",
    "configure-restaurant-model --enable-from '2030-11-05 00:00:00' --timeout 7",
)
@click.option("--status", is_flag=True, help="Only show the settings, as with no option at all.")
@click.option("--enable-from", metavar="TIME", help="now, disable, or a time, which is UTC unless it has a zone.")
@click.option("--timeout", type=float, metavar="MINUTES", help="How long a restaurant has to answer.")
@click.option(
    "--scheduled-lead-time", type=float, metavar="MINUTES", help="How early a scheduled order's clock starts."
)
def configure_restaurant_model(
    status: bool, enable_from: str | None, timeout: float | None, scheduled_lead_time: float | None
) -> Report:
    """Show or change how restaurants must confirm orders."""
    from splitroute_cli.api import Api

    minutes = {"timeout_minutes": timeout, "schedule_lead_minutes": scheduled_lead_time}
    times = {name: value for name, value in minutes.items() if value is not None}
    gate = {}
    if enable_from is not None:
        gate = {"feature_enabled_from": None if enable_from.strip().lower() == "disable" else enable_from}
    if status and (times or gate):
        raise click.UsageError("--status changes nothing, so give it alone.")
    _check(gate, times)
    with Api() as api:
        settings: dict[str, Any] = {}
        for path, change in (("/settings/answer-times", times), ("/settings/confirmation", gate)):
            settings |= api.put(path, change) if change else api.get(path)
    return Report(settings, _lines(settings))


def _check(gate: dict[str, str | None], times: dict[str, float]) -> None:
    """By the API's own rules, and first, so that a mistake in one option cannot leave another applied."""
    from splitroute_api.bodies import answer_times, confirmation
    from splitroute_api.bodies.decoding import decode
    from splitroute_api.refusal import Refusal
    from splitroute_schemas.policy import AnswerTimes

    options = {"timeout_minutes": "--timeout", "schedule_lead_minutes": "--scheduled-lead-time"}
    try:
        answer_times.changed(AnswerTimes(), answer_times.AnswerTimesBody(**times))
        if gate:
            confirmation.gate_of(decode(json.dumps(gate).encode(), confirmation.CONFIRMATION), 0)
    except Refusal as refusal:
        rule = refusal.message.removeprefix(refusal.field).strip().replace("null", "disable")
        raise click.BadParameter(f"it {rule}", param_hint=options.get(refusal.field, "--enable-from")) from None


def _lines(settings: dict[str, Any]) -> Iterator[str]:
    from splitroute_common.shown_times import when

    since = when(settings["feature_enabled_from"], seconds=True)
    yield (
        f"Restaurants must answer orders paid from {since}." if settings["enabled"] else "Restaurants need not answer."
    )
    yield f"Warning after:        {settings['warning_minutes']:g} min"
    yield f"Timeout:              {settings['timeout_minutes']:g} min"
    yield f"Scheduled lead time:  {settings['schedule_lead_minutes']:g} min"


@command("backfill-confirmations")
def backfill_confirmations() -> Report:
    """Record a yes for orders under way before confirmation began.

    It works in batches of 100, and is safe to repeat.
    """
    from splitroute_cli.api import Api
    from splitroute_cli.batches import work_through

    with Api() as api:
        counts = work_through(api, "Backfilling", "/admin/confirmations/backfill")
    return Report(counts, [f"Backfilled {counted(counts['backfilled'], 'order')}, and skipped {counts['skipped']:,}."])


COMMANDS = (configure_restaurant_model, backfill_confirmations)
