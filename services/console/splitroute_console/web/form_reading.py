"""A posted form's fields and files."""

import asyncio

from aiohttp import web

from splitroute_console.web.api import Refused

FORM_BYTES_MAX = 2**20
STRANGERS_BYTES_MAX = 16 * 1024

_FORM_WAIT_S = 30


async def read_form(request: web.Request, *, is_signed_in: bool) -> tuple[dict[str, str], dict[str, bytes]]:
    if not is_signed_in:
        if (request.content_length or 0) > STRANGERS_BYTES_MAX:
            raise _too_large(STRANGERS_BYTES_MAX)
        request = request.clone(client_max_size=STRANGERS_BYTES_MAX)
    has_files = is_signed_in and request.content_type == "multipart/form-data"
    if request.content_type != "application/x-www-form-urlencoded" and not has_files:
        return {}, {}
    try:
        async with asyncio.timeout(_FORM_WAIT_S):
            posted = (await request.post()).items()
    except TimeoutError:
        raise Refused(408, "BODY_TIMEOUT", f"The form did not arrive within {_FORM_WAIT_S} seconds") from None
    except web.HTTPRequestEntityTooLarge:
        raise _too_large(request.client_max_size) from None
    except ConnectionError:
        raise Refused(400, "INVALID_FORM", "The form was cut short") from None
    except (ValueError, LookupError):
        raise Refused(400, "INVALID_FORM", "The form is not in UTF-8") from None
    fields = {name: value for name, value in posted if isinstance(value, str)}
    return fields, {name: _content(value) for name, value in posted if isinstance(value, web.FileField)}


def _too_large(bytes_max: int) -> Refused:
    size = f"{bytes_max // 2**20} MiB" if bytes_max >= 2**20 else f"{bytes_max // 1024} KiB"
    return Refused(413, "BODY_TOO_LARGE", f"The form holds more than {size}")


def _content(upload: web.FileField) -> bytes:
    with upload.file:
        return upload.file.read()
