"""The HTTP answers."""

import msgspec
from aiohttp import web


def accepted(event: str, handled: bool) -> web.Response:
    data = {"accepted": True, "event": event, "handled": handled}
    body = msgspec.json.encode({"statusCode": 200, "message": "Success", "data": data})
    return web.Response(body=body, content_type="application/json")


def refused(status: int, code: str, message: str, *, field: str = "", retry_after_s: int = 0) -> web.Response:
    body = msgspec.json.encode({"success": False, "errors": [{"code": code, "message": message, "field": field}]})
    headers = {"Retry-After": str(retry_after_s)} if retry_after_s else None
    return web.Response(status=status, body=body, content_type="application/json", headers=headers)
