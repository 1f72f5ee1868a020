"""A posted form's fields and files."""

import asyncio

from aiohttp import web

from splitroute_console.web.api import Refused

_FORM_WAIT_S = 30


async def read_form(request: web.Request, *, takes_files: bool) -> tuple[dict[str, str], dict[str, bytes]]:
    has_files = takes_files and request.content_type == "multipart/form-data"
    if request.content_type != "application/x-www-form-urlencoded" and not has_files:
        return {}, {}
    try:
        async with asyncio.timeout(_FORM_WAIT_S):
            posted = (await request.post()).items()
    except TimeoutError:
        raise Refused(408, "BODY_TIMEOUT", f"The form did not arrive within {_FORM_WAIT_S} seconds") from None
    except web.HTTPRequestEntityTooLarge:
        raise Refused(413, "BODY_TOO_LARGE", "The form holds more than 1 MiB") from None
    except (ValueError, LookupError):
        raise Refused(400, "INVALID_FORM", "The form is not in UTF-8") from None
    fields = {name: value for name, value in posted if isinstance(value, str)}
    return fields, {name: _content(value) for name, value in posted if isinstance(value, web.FileField)}


def _content(upload: web.FileField) -> bytes:
    with upload.file:
        return upload.file.read()
