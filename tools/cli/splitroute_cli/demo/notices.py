"""What the demo's customers, restaurants and drivers were sent."""

import asyncio
from collections import Counter

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from splitroute_cli.demo.platform import Json, Platform

_QUIET_S = 1.5
_LOOKS_MAX = 20


async def print_notices(console: Console, platform: Platform) -> None:
    notices = await _once_quiet(platform)
    table = Table("Notice", "First sent", title="What people were told", title_justify="left", box=box.SIMPLE_HEAD)
    examples = {notice["data"]["type"]: notice for notice in reversed(notices) if notice["channel"] == "push"}
    for name, notice in reversed(examples.items()):
        table.add_row(name, Text(notice["body"]))
    console.print(table)
    counts = Counter(notice["channel"] for notice in notices)
    console.print(
        f"Sent {counts['push']} pushes, {counts['email']} emails and {counts['sms']} SMS to local stand-ins.\n"
    )


async def _once_quiet(platform: Platform) -> list[Json]:
    """Notices follow the money by a moment."""
    notices: list[Json] = []
    for _ in range(_LOOKS_MAX):
        before, notices = notices, (await platform.simulator("GET", "notices"))["notices"]
        if notices and notices == before:
            break
        await asyncio.sleep(_QUIET_S)
    return notices
