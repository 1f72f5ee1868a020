"""Serves the three stand-ins beside the simulated Razorpay."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

import msgspec
from aiohttp import web
from aiosmtpd.smtp import SMTP

from splitroute_simulator.providers.exotel import Exotel
from splitroute_simulator.providers.fcm import Fcm
from splitroute_simulator.providers.inbox import Conditions, Inbox
from splitroute_simulator.providers.mail import Mailbox


class Providers:
    def __init__(self, service_account: Path, smtp_port: int) -> None:
        self.inbox = Inbox()
        self.fcm = Fcm(self.inbox, service_account)
        self._smtp_port = smtp_port

    def add_to(self, app: web.Application) -> None:
        app.add_routes([*self.fcm.routes(), *Exotel(self.inbox).routes()])
        app.add_routes([web.get("/simulator/notices", self._list), web.put("/simulator/providers", self._set)])
        app.cleanup_ctx.append(self._serve_mail)

    async def _serve_mail(self, _: web.Application) -> AsyncIterator[None]:
        mailbox, loop = Mailbox(self.inbox), asyncio.get_running_loop()
        server = await loop.create_server(lambda: SMTP(mailbox, hostname="localhost"), "127.0.0.1", self._smtp_port)
        yield
        server.close()

    async def _list(self, _: web.Request) -> web.Response:
        return web.json_response({"notices": list(self.inbox.received)})

    async def _set(self, request: web.Request) -> web.Response:
        try:
            self.inbox.conditions = msgspec.json.decode(await request.read() or b"{}", type=Conditions)
        except msgspec.DecodeError as error:
            return web.json_response({"error": str(error)}, status=400)
        return web.json_response(msgspec.to_builtins(self.inbox.conditions))
