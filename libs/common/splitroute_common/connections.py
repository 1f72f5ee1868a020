"""Limits a server's open connections, since each takes memory even while it sends nothing."""

import asyncio

from aiohttp import web

from splitroute_common.logs import log

# More than all the rooms together admit.
CONNECTIONS_MAX = 16_384

_COUNT_EVERY = 128
_FINISH_WITHIN_S = 15


class Connections:
    """Past the limit the oldest are closed, each after its answer. Refusing new ones would keep webhooks out."""

    def __init__(self, server: web.Server) -> None:
        self._server = server
        self._opened = 0
        self._closing: dict[web.RequestHandler, asyncio.Task[None]] = {}

    def open(self) -> web.RequestHandler:
        self._opened += 1
        if self._opened % _COUNT_EVERY == 0:
            self._close_oldest()
        return self._server()

    def _close_oldest(self) -> None:
        excess = self._server.connections[:-CONNECTIONS_MAX]
        if excess and not self._closing:
            log.warning("too_many_connections", most=CONNECTIONS_MAX)
        self._closing = {each: self._closing.get(each) or _close(each) for each in excess}


def _close(connection: web.RequestHandler) -> asyncio.Task[None]:
    connection.close()  # or an idle one would be waited for too, and hear nothing meanwhile
    return asyncio.create_task(connection.shutdown(_FINISH_WITHIN_S))
