"""Exotel's route for sending one SMS."""

import base64
import re
import secrets

from aiohttp import web

from splitroute_simulator.providers.inbox import Inbox

ACCOUNT_SID, API_KEY, API_TOKEN = "simulated", "simulated-key", "simulated-token"
SENDER, ENTITY_ID = "EXAMPL", "1101000000000000001"

_AUTHORIZATION = "Basic " + base64.b64encode(f"{API_KEY}:{API_TOKEN}".encode()).decode()


class Exotel:
    """Where the real one takes a message that an operator later drops, for want of DLT ids, this one refuses it."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/exotel/v1/Accounts/{sid}/Sms/send", self._send)]

    async def _send(self, request: web.Request) -> web.Response:
        form = {name: str(value) for name, value in (await request.post()).items()}
        if not await self._inbox.is_up("sms"):
            return _error(503, "The service is unavailable")
        if request.headers.get("Authorization") != _AUTHORIZATION:
            return _error(401, "The API key or token is wrong")
        if request.match_info["sid"] != ACCOUNT_SID:
            return _error(403, "The key is another account's")
        if problem := _problem(form):
            return _error(400, problem)
        self._inbox.take(
            "sms", form["To"], "", form["Body"], id=form.get("CustomField"), template=form["DltTemplateId"]
        )
        return web.json_response({"SMSMessage": {"Sid": secrets.token_hex(16), "To": form["To"], "Status": "queued"}})


def _problem(form: dict[str, str]) -> str:
    body, encoding = form.get("Body", ""), form.get("EncodingType", "plain")
    if form.get("From") != SENDER:
        return "From is not an approved sender"
    if not re.fullmatch(r"(\+91|0)?[6-9][0-9]{9}", form.get("To", "")):
        return f"{form.get('To')} is not a mobile number"
    if not 0 < len(body) <= 2000:
        return "Body must have 1 to 2000 characters"
    if encoding not in ("plain", "unicode") or (encoding == "plain" and not body.isascii()):
        return "EncodingType does not suit the body"
    if form.get("SmsType", "transactional") not in ("transactional", "transactional_opt_in", "promotional"):
        return "SmsType is not known"
    if form.get("DltEntityId") != ENTITY_ID or not form.get("DltTemplateId", "").isdecimal():
        return "A message to India needs its DLT entity and template"
    return ""


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"RestException": {"Status": status, "Message": message}}, status=status)
