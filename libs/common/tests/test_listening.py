import asyncio
import socket
from contextlib import ExitStack

import pytest
import uvloop

from splitroute_common.listening import listening
from splitroute_stack.ports import free_port


def test_waiting_connections_are_taken_in_a_few_turns_and_the_port_is_closed_afterwards():
    address, taken = ("127.0.0.1", free_port()), []

    class Greeter(asyncio.Protocol):
        def connection_made(self, transport):
            taken.append(transport)
            transport.close()

    async def turns_to_take(count):
        async with listening(Greeter, *address):
            with ExitStack() as cleanup:
                for _ in range(count):
                    cleanup.enter_context(socket.create_connection(address))
                turns = 0
                while len(taken) < count:
                    turns += 1
                    await asyncio.sleep(0)
                return turns

    assert uvloop.run(turns_to_take(100)) < 50
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(address)
