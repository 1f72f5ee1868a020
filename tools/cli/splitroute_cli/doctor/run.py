"""Runs the checks that the chosen services call for."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import Any

from splitroute_cli.doctor.brokers import check_brokers
from splitroute_cli.doctor.check import Check
from splitroute_cli.doctor.database import check_database
from splitroute_cli.doctor.gateway import check_gateway
from splitroute_cli.doctor.settings import check_settings, settings_of
from splitroute_cli.output import counted, progress, table
from splitroute_cli.reporting import Report
from splitroute_common.settings import CannotStart, DatabaseSettings, KafkaSettings, RazorpaySettings, Settings, load

_Checker = Callable[[Any, float], Awaitable[list[Check]]]


async def examine(services: Sequence[str], timeout_s: float) -> Report:
    with progress("Checking", len(services) + 1) as advance:
        checks = []
        for service in services:
            checks.append(check_settings(service))
            advance(1)
        used = {group for service in services for each in settings_of(service) for group in each.__mro__}
        servers: tuple[tuple[str, type[Settings], _Checker], ...] = (
            ("brokers", KafkaSettings, partial(check_brokers, services)),
            ("database", DatabaseSettings, check_database),
            ("razorpay", RazorpaySettings, check_gateway),
        )
        asked = (_ask(name, group, check, timeout_s) for name, group, check in servers if group in used)
        checks += [check for answer in await asyncio.gather(*asked) for check in answer]
    healthy = all(check.status != "failed" for check in checks)
    return Report({"healthy": healthy, "checks": [check._asdict() for check in checks]}, _lines(checks), healthy)


async def _ask(name: str, group: type[Settings], check: _Checker, timeout_s: float) -> list[Check]:
    try:
        settings = load(group)
    except CannotStart:
        return [Check(name, "skipped", "its settings are missing or wrong")]
    return await check(settings, timeout_s)


def _lines(checks: list[Check]) -> Iterator[str]:
    for check, line in zip(checks, table((), ((c.status, c.name, c.found) for c in checks)), strict=True):
        yield line
        if check.advice:
            yield f"         → {check.advice}"
    failed = sum(check.status == "failed" for check in checks)
    yield ""
    yield f"{counted(failed, 'check')} failed." if failed else "No check failed."
