"""Listens on a port, and takes every connection that is waiting.

uvloop by itself takes one for each turn of the loop. Turns are long under load, so a webhook on a new connection
would wait for as many of them as there are connections ahead of it.
"""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress

_BACKLOG = 4096
_TAKEN_IN_A_TURN_MAX = 256


@asynccontextmanager
async def listening(protocol: Callable[[], asyncio.BaseProtocol], address: str, port: int) -> AsyncIterator[None]:
    loop, joining = asyncio.get_running_loop(), set[asyncio.Task[None]]()

    async def join(connection: socket.socket) -> None:
        try:
            await loop.connect_accepted_socket(protocol, connection)
        except OSError:
            connection.close()

    def take_waiting(listener: socket.socket) -> None:
        # None is left, or there are no more files to be had, which the loop's own listener deals with.
        with suppress(OSError):
            for _ in range(_TAKEN_IN_A_TURN_MAX):
                joining.add(task := loop.create_task(join(listener.accept()[0])))
                task.add_done_callback(joining.discard)

    with ExitStack() as cleanup:
        server = await loop.create_server(protocol, address, port, backlog=_BACKLOG)
        cleanup.callback(server.close)
        for bound in server.sockets:
            listener = cleanup.enter_context(bound.dup())
            listener.setblocking(False)
            loop.add_reader(listener, take_waiting, listener)
            cleanup.callback(loop.remove_reader, listener)
        yield
