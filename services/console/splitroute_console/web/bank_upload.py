"""An uploaded answer of a bank, read as the command line reads it, within a page's limits."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from splitroute_common.tables.grid import UnreadableTable
from splitroute_common.tables.header import chosen_headings
from splitroute_common.tables.money_rows import BANK_RESPONSE, read_rows
from splitroute_common.tables.reader import Limits
from splitroute_console.web.api import Json, invalid

_LIMITS = Limits(file_bytes=2**20, unpacked_bytes=4 * 2**20, rows=1000)
_OPTION = re.compile(r"--(column|sheet|encoding)\b")
# Other pages are drawn meanwhile, and only one workbook is in memory at a time.
_READER = ThreadPoolExecutor(1, "bank-upload")


async def rows_of(
    content: bytes, *, sheet: str = "", encoding: str = "", column: str = ""
) -> tuple[list[Json], list[Json]]:
    """The rows that could be read, and the problems of the rest. The options are the form's fields, as typed."""
    try:
        headings = chosen_headings(pair.strip(" '") for pair in column.split(";") if pair.strip())
    except ValueError as complaint:
        raise invalid("column", str(complaint)) from None
    options = {"sheet": sheet or None, "encoding": encoding or "utf-8-sig", "headings": headings}
    read = partial(read_rows, BANK_RESPONSE, source=content, limits=_LIMITS, **options)
    try:
        return await asyncio.get_running_loop().run_in_executor(_READER, read)
    except UnreadableTable as error:
        raise invalid("file", _OPTION.sub(lambda option: f"the field {option[1].title()}", str(error))) from None
